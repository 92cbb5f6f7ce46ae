"""Learning curves, from our own run folders and from other tools' CSV files."""

import csv
import io
import json
import re
import sys
from pathlib import Path

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import read_limited
from doom_hrl_envs.core.settings_files import decode

MAX_BYTES = 2**28
# What our own runs log, most telling first.
_LOGGED = ("validation/wins_over_hard", "validation/pass_rate")
_STEPS = re.compile(r"(steps?|frames?)(total|sampled)?$")
_SCORE = re.compile(r"^(value|score)$|reward|return|rew_?mean|(pass|win|success)_?rate")
# An index that pandas wrote, or a clock.
_NEITHER = re.compile(r"^(unnamed\d*|index|wall(time|clock)|(relative)?time(stamp)?|)$")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)
# A spreadsheet's last rows, which are no points of the curve.
_SUMMARY = re.compile(r"((grand )?total|sum|mean|average):?", re.IGNORECASE)
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?"
_ROWS_SNIFFED = 50

Row = tuple[int, list[str]]


def read_curve(path: Path) -> list[tuple[float, float]]:
    """(steps, score) pairs: a run folder's validation scores, or two columns of a CSV file."""
    if path.is_dir():
        log = read_limited(path / "metrics.jsonl", "log", MAX_BYTES).splitlines()
        try:
            logged = [json.loads(line) for line in log if b"validation/" in line]
        except ValueError as error:
            raise InputError(f"{path / 'metrics.jsonl'} is damaged: {error}") from None
        return [(row["steps"], row[key]) for row in logged for key in row if key.endswith(_LOGGED)]
    text = decode(read_limited(path, "curve", MAX_BYTES))
    try:
        delimiter = max(";\t,", key=lambda sign: _fit(text, sign))
        rows = _rows(text, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}") from None
    # A row with any number is data, so that a bad first one is not taken for a title.
    first = next((n for n, (_, cells) in enumerate(rows) if any(map(_is_number, cells))), None)
    if first is None:
        raise InputError(f"{path} has no rows of steps and a score")
    # Rows between a header that names the steps and the first number are bad data.
    named = (n + 1 for n in reversed(range(first)) if _names_steps(rows[n][1]))
    first = next(named, first)
    has_header = first > 0 and sum(map(bool, rows[first - 1][1])) > 1
    columns = _columns(rows[first - 1][1], path) if has_header else _unnamed(rows[first][1], path)
    table = [
        (line, [[*cells, "", ""][min(n, len(cells))] for n in columns])
        for line, cells in rows[first:]
        if not _SUMMARY.fullmatch(cells[0])
    ]
    # Loggers leave a score's cell empty in the rows of their other figures.
    table = [(line, cells) for line, cells in table if cells[1] or not _is_number(cells[0])]
    if not table:
        raise InputError(f"{path} has no rows of steps and a score")
    point = _decimal_point([cells[1] for _, cells in table], delimiter, path)
    return [(_steps(s, point, line, path), _number(y, point, line, path)) for line, (s, y) in table]


def _rows(text: str, delimiter: str) -> list[Row]:
    """Those that hold anything, with their line numbers."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows have at least two numbers, if split by this delimiter."""
    rows = _rows("\n".join(text[:100_000].splitlines()[:_ROWS_SNIFFED]), delimiter)
    return sum(sum(map(_is_number, cells)) > 1 for _, cells in rows)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _bare(name: str) -> str:
    """Without its unit, case and punctuation."""
    return re.sub(r"\(.*\)|[\W_]", "", name.lower())


def _names_steps(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(_STEPS.search(_bare(cell)) for cell in cells)


def _columns(header: list[str], path: Path) -> tuple[int, int]:
    names = [_bare(cell) for cell in header]
    others = [n for n, name in enumerate(names) if not _NEITHER.match(name)]
    steps = [n for n in others if _STEPS.search(names[n])]
    if not steps and (len(others) == 2 or len(header) == 2):
        steps = others[:1] if len(others) == 2 else [0]
    others = [n for n in others if n not in steps]
    scores = [n for n in others if _SCORE.search(names[n])] or others
    # The first two columns are the documented layout, whatever follows them.
    if steps[:1] == [0] and scores[:1] == [1]:
        steps, scores = [0], [1]
    if not steps or len(scores) != 1:
        raise InputError(
            f"cannot tell the steps and the score among the columns of {path} "
            f"({', '.join(filter(None, header))}); keep two, named steps and score"
        )
    if sum(map(bool, header)) > 2:
        read = f"{header[scores[0]]!r} against {header[steps[0]]!r}"
        print(f"the curve of {path} is {read}", file=sys.stderr)
    return steps[0], scores[0]


def _unnamed(cells: list[str], path: Path) -> tuple[int, int]:
    if sum(map(bool, cells)) > 2:
        print(f"{path} has no header, so its first two columns are read", file=sys.stderr)
    return 0, 1


def _decimal_point(scores: list[str], delimiter: str, path: Path) -> str:
    marked = [(cell, max(".,", key=cell.rfind)) for cell in scores if {".", ","} & set(cell)]
    for cell, sign in marked:
        if not re.fullmatch(_GROUPED.format(sign, ","), cell):
            return sign
    usual = "," if delimiter == ";" else "."
    if any(sign == "," for _, sign in marked) != (usual == ",") and marked:
        raise InputError(
            f"the score {marked[0][0]} in {path} may have a thousands or a decimal separator; "
            "write the scores without thousands separators, and with commas between the columns"
        )
    return usual


def _number(cell: str, point: str, line: int, path: Path) -> float:
    thousands = "," if point == "." else "."
    is_grouped = re.fullmatch(_GROUPED.format(thousands, point), cell)
    plain = cell.replace(thousands, "") if is_grouped else cell
    if not _is_number(cell) or thousands in plain or plain.count(point) > 1:
        raise InputError(f"row {line} of {path} has {cell!r} in place of a number")
    return float(plain.replace(",", "."))


def _steps(cell: str, point: str, line: int, path: Path) -> float:
    """Steps are whole, so 1,000 is a thousand under either decimal point."""
    is_grouped = re.fullmatch(_GROUPED.format(",", "."), cell)
    return _number(cell, "." if is_grouped or cell.endswith(".0") else point, line, path)
