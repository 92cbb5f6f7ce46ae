"""The base of configs that people write, and errors that say what a field may be."""

import difflib
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.specs import plain

_KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "a text",
    "object": "a table of fields",
}
_MOST_CHOICES_LISTED = 24


def setting(default: Any = ..., low: float = 0, high: float | None = None) -> Any:
    """A numeric field of a config.

    Args:
        default: Its value unless one is given; `...` makes it required.
        low: The least value allowed.
        high: The greatest. None means 1e6 if `default` is a float, and otherwise no limit.

    Returns:
        A pydantic field.

    Example:
        >>> class Settings(Config):
        ...     clip: float = setting(0.2, 0, 1)
        >>> Settings.parse({"Clip": 0.3}, "").clip
        0.3
    """
    if high is None and isinstance(default, float):
        high = 1e6
    return Field(default, ge=low, le=high)


def key_of(name: Any) -> str:
    return str(name).strip().lower().replace("-", "_")


class Config(BaseModel):
    """Frozen and strict, but keys and choices ignore letter case, and 3e7 is a whole number."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        """`where` goes before a field's name in an error."""
        try:
            return cls.model_validate(values)
        except ValidationError as failure:
            # A misspelt key also leaves a field missing; a newer version explains unknown keys.
            error = min(
                failure.errors(),
                key=lambda e: (e["loc"] != ("version",), e["type"] != "extra_forbidden"),
            )
            raise InputError(_explain(error, cls.model_json_schema(), where)) from None

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {}
        for key, value in given.items():
            if (name := key_of(key)) in values:
                raise ValueError(f"{name} is given twice")
            field = cls.model_fields.get(name)
            kind = field.annotation if field else Any
            values[name] = value if kind is Any else _converted(plain(value), kind)
        return values


def _converted(value: Any, kind: Any) -> Any:
    if get_origin(kind) is tuple and isinstance(value, str | list | tuple):
        entries = [value] if isinstance(value, str) else value
        return tuple(_converted(entry, get_args(kind)[0]) for entry in entries)
    if get_origin(kind) is Literal and isinstance(value, str):
        return value.strip().lower()
    if kind in (int, bool) and type(value) in (int, float) and value % 1 == 0:
        return kind(value) if kind is int or value in (0, 1) else value
    return value


def _explain(error: Any, root: dict[str, Any], where: str) -> str:
    schema = parent = root
    for part in error["loc"]:
        parent = schema
        schema = parent["items"] if isinstance(part, int) else parent["properties"].get(part, {})
        schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
        if isinstance(part, str):
            where += f"{part}."
        elif "properties" in schema:
            where = f"{where[:-1]}[{part + 1}]."
    name, given = where.rstrip(".: "), error["input"]
    match error["type"]:
        case "value_error":
            return f"{where}{error['ctx']['error']}"
        case "extra_forbidden":
            known = list(parent["properties"])
            close = difflib.get_close_matches(error["loc"][-1], known, 1)
            if close and len(known) > _MOST_CHOICES_LISTED:
                return f"{name} is unknown; did you mean {close[0]!r}?"
            return f"{name} is unknown; choose from {', '.join(known)}"
        case "missing":
            choices = (
                f"; choose from {', '.join(map(str, schema['enum']))}" if "enum" in schema else ""
            )
            return f"{name} is missing{choices}"
    got = len(given) if "maxItems" in schema and isinstance(given, tuple) else repr(given)
    return f"{name} must be {_expected(schema)}; got {got}"


def _expected(schema: dict[str, Any]) -> str:
    match schema:
        case {"const": only}:
            return repr(only)
        case {"enum": choices}:
            return f"one of {', '.join(map(repr, choices))}"
        case {"minItems": fewest, "maxItems": most}:
            return f"a list of {most if fewest == most else f'{fewest} to {most}'} entries"
        case {"type": "array"}:
            return "a list"
        case {"minimum": low, "maximum": high}:
            return f"{_KINDS[schema['type']]} from {low:.15g} to {high:.15g}"
        case {"minimum": low}:
            return f"{_KINDS[schema['type']]} of at least {low:.15g}"
    return _KINDS[schema["type"]]
