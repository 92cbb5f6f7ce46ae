"""Results in a notebook: as tables, and as data frames."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from doom_hrl_envs.core import checks


class Result(dict[str, Any]):
    """A result file's content. `summary` has the scores, and `episodes` a record of each.

    Example:
        >>> result = Result(agent="mine", summary={"pass_rate": 1.0}, episodes=[{"seconds": 9.0}])
        >>> result.to_frame()["seconds"].tolist()
        [9.0]
    """

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each episode. Needs the `notebook` extra."""
        return data_frame([{"agent": self.get("agent")} | one for one in self["episodes"]])

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {text}" for name, text in _scores(self["summary"]).items())
        return f"<{self._title()}: {scores}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        levels = self.get("levels", {})
        parts = (levels if len(levels) > 1 else {}) | {"all": self["summary"]}
        tables = [[{"": name} | _scores(part) for name, part in parts.items()]]
        if use := self["summary"].get("options"):
            tables.append([{"option": name} | _scores(own) for name, own in use.items()])
        return f"<p>{escape(self._title())}</p>" + "".join(map(_table, tables))

    def _title(self) -> str:
        where = (
            self.get("protocol") or self.get("opponent") or f"{self.get('split') or 'your'} maps"
        )
        return f"{self.get('agent')}, {where}, {len(self['episodes'])} episodes"


def data_frame(rows: Sequence[Mapping[str, Any]]) -> Any:
    """Nested keys become columns such as `achievements.exit`."""
    with checks.needs_extra("notebook", "a data frame"):
        import pandas

    return pandas.json_normalize(list(rows))


def _scores(summary: Mapping[str, Any]) -> dict[str, str]:
    texts = {}
    for name, value in summary.items():
        if value is None or isinstance(value, int | float):
            ends = summary.get(f"{name}_interval")
            text = (
                "-" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
            )
            texts[name] = text + (" ({:.3g} to {:.3g})".format(*ends) if ends else "")
    return texts


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = ("".join(f"<td>{escape(text)}</td>" for text in row.values()) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in (head, *body)) + "</table>"
