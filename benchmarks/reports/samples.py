"""Results grouped into agents, and the statistics that compare them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.benchmarks.evaluation import statistics
from doom_hrl_envs.benchmarks.evaluation.protocols import PROTOCOLS, Protocol
from doom_hrl_envs.benchmarks.evaluation.results import checked_result, read_result
from doom_hrl_envs.benchmarks.evaluation.statistics import Estimate
from doom_hrl_envs.core.errors import InputError

REFERENCES = Path(__file__).parents[1] / "references"
MAX_FILES = 500
Statistic = Callable[[np.ndarray], Any]


@dataclass(frozen=True)
class Entrant:
    """An agent: the results that share a name are its training runs."""

    name: str
    runs: tuple[dict[str, Any], ...]
    is_reference: bool

    @property
    def training(self) -> dict[str, Any]:
        return self.runs[0]["training"]

    @property
    def split(self) -> str:
        """The one that is scored, which a protocol plays first."""
        return self.runs[0]["episodes"][0]["split"]

    @property
    def label(self) -> str:
        return self.name + " (reference)" * self.is_reference

    def episodes(self, split: str = "", group: str = "") -> list[dict[str, Any]]:
        """Of all runs. By default, those that are scored."""
        places = self._places(split, group)
        return [run["episodes"][place] for run in self.runs for place in places]

    def sample(
        self, measure: Callable[[dict[str, Any]], float], split: str = "", group: str = ""
    ) -> tuple[np.ndarray, np.ndarray]:
        """A measure of each episode, and the strata, as `statistics` takes them.

        A unit is a map, whose episodes are alike, or else a single match.
        """
        units: dict[Any, list[int]] = {}
        episodes = self.runs[0]["episodes"]
        for index in self._places(split, group):
            units.setdefault(episodes[index].get("map", index), []).append(index)
        rows = list(units.values())
        strata: list[Any] = [episodes[row[0]]["group"] for row in rows]
        if len(set(map(len, rows))) > 1:
            strata = [(strata[n], str(n)) for n, row in enumerate(rows) for _ in row]
            rows = [[index] for row in rows for index in row]
        values = [[[measure(run["episodes"][n]) for n in row] for row in rows] for run in self.runs]
        return np.array(values), np.array(strata)

    def _places(self, split: str, group: str) -> list[int]:
        split = split or self.split
        return [
            index
            for index, episode in enumerate(self.runs[0]["episodes"])
            if episode["split"] == split and group in ("", episode["group"])
        ]

    def estimate(
        self, measure: Callable[[Any], float], statistic: Statistic = np.mean, **part: str
    ) -> Estimate:
        values, groups = self.sample(measure, **part)
        return statistics.stratified_estimate(statistic, [values], groups)

    def rate(self, succeeded: Callable[[Any], float], **part: str) -> Estimate:
        return statistics.rate_estimate(*self.sample(succeeded, **part))


def gather(sources: Sequence[Any], references: bool) -> tuple[Protocol, list[Entrant]]:
    """The one protocol of these results, files and folders, and its entrants."""
    paths = [Path(one).expanduser() for one in sources if not isinstance(one, Mapping)]
    files = list(dict.fromkeys(file.resolve() for path in paths for file in _files_in(path)))
    given = {f"result {n}": one for n, one in enumerate(sources, 1) if isinstance(one, Mapping)}
    if not 0 < (count := len(files) + len(given)) <= MAX_FILES:
        raise InputError(f"a report takes 1 to {MAX_FILES} result files; got {count}")
    results: dict[Any, dict[str, Any]] = {k: checked_result(dict(v), k) for k, v in given.items()}
    results |= {file: read_result(file) for file in files}
    protocols = {result["protocol"]: file for file, result in results.items()}
    if len(protocols) > 1:
        listed = "; ".join(f"{file} is of {name}" for name, file in protocols.items())
        raise InputError(f"results of different protocols do not compare: {listed}")
    (name,) = protocols
    entrants = _entrants(results, False)
    if references:
        known = {file: read_result(file) for file in sorted(REFERENCES.glob(f"*.{name}.json*"))}
        taken = {entrant.name for entrant in entrants}
        entrants += [entrant for entrant in _entrants(known, True) if entrant.name not in taken]
    return PROTOCOLS[name], entrants


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    for file in files:
        if file.suffix == ".unfinished":
            raise InputError(f"{file} is an unfinished benchmark; finish it, or name the others")
    return [file for file in files if file.suffix.lower() == ".json"]


def _entrants(results: dict[Path, dict[str, Any]], is_reference: bool) -> list[Entrant]:
    by_name: dict[str, dict[Path, dict[str, Any]]] = {}
    for file, result in results.items():
        runs = by_name.setdefault(result["agent"], {})
        # Each episode holds a checksum of its actions, which two training runs would not share.
        if twin := next((f for f, run in runs.items() if _is_copy(result, run)), None):
            print(f"{file} holds the episodes of {twin}, so they count as one run", file=sys.stderr)
        else:
            runs[file] = result
    for name, runs in by_name.items():
        (first_file, first), *others = runs.items()
        for file, run in others:
            if _conditions(run) != _conditions(first):
                raise InputError(
                    f"{first_file} and {file} are both runs of {name!r}, but differ in their "
                    "declared training or in what the agent reads"
                )
    return [Entrant(name, tuple(runs.values()), is_reference) for name, runs in by_name.items()]


def _is_copy(run: dict[str, Any], other: dict[str, Any]) -> bool:
    return run["episodes"] == other["episodes"] and _conditions(run) == _conditions(other)


def _conditions(run: dict[str, Any]) -> tuple[Any, ...]:
    return (run["reads"], *(run["training"][key] for key in ("track", "steps", "maps")))
