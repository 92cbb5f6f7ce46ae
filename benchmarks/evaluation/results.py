"""A benchmark's result file, and the journal from which an unfinished one resumes."""

import json
import lzma
import math
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.evaluation.metrics import achieved, match_scores, scores
from doom_hrl_envs.benchmarks.evaluation.declarations import Training
from doom_hrl_envs.benchmarks.evaluation.option_runs import runs_of
from doom_hrl_envs.benchmarks.evaluation.protocols import (
    PROTOCOLS,
    DoomProtocol,
    Protocol,
    labels_of,
)
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_format, read_limited, write_atomically, writing

FORMAT, JOURNAL_FORMAT, VERSION = "stardoom-benchmark", "stardoom-benchmark-journal", 1
MAX_BYTES = 64 * 2**20
READS = ("pixels", "engine awareness", "map", "observation")
_OUTCOMES = {"doom": ("exit", "death", "timeout"), "moba": ("win", "loss", "draw")}


def headline(protocol: Protocol, episodes: list[dict[str, Any]]) -> dict[str, Any]:
    """The scores on the protocol's own split."""
    tested = [episode for episode in episodes if episode["split"] == protocol.split]
    if isinstance(protocol, DoomProtocol):
        return scores(tested, protocol.time_limit)
    return match_scores(tested)


def write_result(path: Path, result: dict[str, Any]) -> None:
    """Plain JSON, with a line for each key and each episode."""
    lines = [
        f" {json.dumps(key)}: {json.dumps(result[key])}" for key in result if key != "episodes"
    ]
    episodes = ",\n".join(f"  {json.dumps(episode)}" for episode in result["episodes"])
    text = ",\n".join([*lines, f' "episodes": [\n{episodes}\n ]'])
    write_atomically(path, f"{{\n{text}\n}}\n".encode())


def read_result(path: Path) -> dict[str, Any]:
    """Refuses a file that does not hold exactly its protocol's episodes."""
    content = read_limited(path, "result", MAX_BYTES)
    try:
        result = json.loads(_unpacked(content) if path.suffix == ".xz" else content)
    except (ValueError, RecursionError, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON ({error})") from None
    return checked_result(result, path)


def checked_result(result: Any, path: Any) -> dict[str, Any]:
    """`path` names it in errors."""
    check_format(result, FORMAT, VERSION, path)
    try:
        _check(result)
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return result


def _unpacked(content: bytes) -> bytes:
    """The references are stored with xz."""
    return lzma.LZMADecompressor().decompress(content, MAX_BYTES)


def route_of(episode: dict[str, Any]) -> list[tuple[int, int]]:
    pairs = (point.split(",") for point in episode.get("route", "").split())
    return [(int(x), int(y)) for x, y in pairs]


def _check(result: dict[str, Any]) -> None:
    if (protocol := PROTOCOLS.get(result["protocol"])) is None:
        raise InputError(f"its protocol {result['protocol']!r} is unknown to this release")
    if not isinstance(result["agent"], str) or result["reads"] not in READS:
        raise InputError("its agent's name or what the agent reads is not valid")
    result["training"] = Training(**result["training"]).checked(protocol.budgets)
    labels = labels_of(protocol)
    if len(labels) != len(result["episodes"]):
        raise InputError(f"it has {len(result['episodes'])} of the {len(labels)} episodes")
    numbers = ("seconds", "kills", "deaths")[: 2 + (protocol.game == "moba")]
    for number, (label, episode) in enumerate(zip(labels, result["episodes"], strict=True), 1):
        if any(episode[key] != value for key, value in label.items()):
            raise InputError(f"episode {number} does not have the protocol's map or seed")
        is_sound = all(math.isfinite(episode[key]) and episode[key] >= 0 for key in numbers)
        if protocol.has_subgoals:
            total = episode["subgoals_total"]
            is_sound &= 0 <= episode["subgoals"] <= total and total >= 1
        if not is_sound or episode["outcome"] not in _OUTCOMES[protocol.game]:
            raise InputError(f"episode {number} has an impossible outcome or number")
        # Each raises if its part is damaged.
        route_of(episode), runs_of(episode), achieved(episode)


class Journal:
    """The finished jobs of an unfinished result, a line each. `done` holds them by number."""

    def __init__(self, result_path: Path, protocol: Protocol, resumes: bool = True) -> None:
        self.path = result_path.with_name(f"{result_path.name}.unfinished")
        self.done: dict[int, dict[str, Any]] = {}
        header = {"format": JOURNAL_FORMAT, "version": VERSION, "protocol": protocol.name}
        self._start = json.dumps(header).encode() + b"\n"
        if not (resumes and self.path.exists()):
            return
        # After the last line break lies at most a line that a kill cut short.
        whole = read_limited(self.path, "journal", MAX_BYTES).rpartition(b"\n")[0]
        try:
            header, *entries = map(json.loads, whole.split(b"\n"))
            self.done = {entry["job"]: entry for entry in entries}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path} is damaged; move it away to start again") from None
        check_format(header, JOURNAL_FORMAT, VERSION, self.path)
        if header.get("protocol") != protocol.name:
            raise FileExistsError(f"{self.path} is of protocol {header.get('protocol')}")
        self._start = whole + b"\n"

    def add(self, number: int, played: dict[str, Any]) -> None:
        if self._start:
            write_atomically(self.path, self._start)
            self._start = b""
        self.done[number] = {"job": number} | played
        with writing(self.path), self.path.open("a") as file:
            file.write(json.dumps(self.done[number]) + "\n")
