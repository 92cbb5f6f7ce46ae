"""A match's state as plain JSON data."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_format
from doom_hrl_envs.moba.simulator import Simulator
from doom_hrl_envs.moba.state import EXTRAS, MATCH
from doom_hrl_envs.moba.subtasks import NOT_YET

FORMAT, VERSION = "stardoom-moba-state", 1
MAX_MEMORY_BYTES = 2**24
_LAYOUT = hashlib.sha256(repr(MATCH.descr).encode()).digest()


def _game_digest(game: Simulator) -> str:
    rules = game.rulebook.tobytes() + b"+" * game.drill
    if game.new_numbers is not None:
        rules += repr(EXTRAS.descr).encode() + game.new_numbers.tobytes()
    return hashlib.sha256(_LAYOUT + rules).hexdigest()[:16]


def _copy_fields(source: np.ndarray, target: np.ndarray) -> None:
    if source.dtype.names is None:
        target[...] = source
    for name in source.dtype.names or ():
        _copy_fields(source[name], target[name])


def _pack(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def _unpack(state: dict[str, Any], key: str, most: int) -> bytes:
    # zlib's checksum keeps a damaged state from the kernels, which do not check their indices.
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(base64.b64decode(state[key], validate=True), most + 1)
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"the state's {key!r} is damaged: {error}") from None
    if not stream.eof:
        raise InputError(f"the state's {key!r} is damaged: it has the wrong length")
    return data


def _records(game: Simulator) -> dict[str, np.ndarray]:
    return {"match": game.matches} | ({} if game.extras is None else {"extras": game.extras})


def _pack_record(source: np.ndarray) -> str:
    # The padding between fields may hold anything, and equal matches must give equal states.
    record = np.zeros(1, source.dtype)
    _copy_fields(source, record)
    return _pack(record.view(np.uint8))


def save_match(game: Simulator, index: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "game": _game_digest(game),
        **{key: _pack_record(own[index : index + 1]) for key, own in _records(game).items()},
        "opponent_memory": _pack(game.memory[index]),
        "achieved": game.achieved[index].tolist(),
    }


def _read_state(game: Simulator, state: dict[str, Any]) -> tuple[list[bytes], bytes, Any]:
    check_format(state, FORMAT, VERSION, Path("the state"))
    if state.get("game") != _game_digest(game):
        raise InputError(
            "the state was saved under other rules, or another version, time_limit or scenario"
        )
    records = []
    for key, own in _records(game).items():
        records.append(_unpack(state, key, own.itemsize))
        if len(records[-1]) != own.itemsize:
            raise InputError(f"the state's {key!r} is damaged: it has the wrong length")
    # An older state has none, so what was achieved by then dates from the restore.
    achieved = np.array(state.get("achieved", np.full_like(game.achieved[0], NOT_YET)), object)
    is_whole = all(type(tick) is int and NOT_YET <= tick < 2**31 for tick in achieved.flat)
    if achieved.shape != game.achieved[0].shape or not is_whole:
        raise InputError("the state's 'achieved' is damaged")
    return records, _unpack(state, "opponent_memory", MAX_MEMORY_BYTES), achieved


def restore_matches(game: Simulator, states: Sequence[dict[str, Any]]) -> None:
    """All or nothing. An opponent whose memory has another size starts with a blank one."""
    parts = [_read_state(game, state) for state in states]
    for index, (records, memory, achieved) in enumerate(parts):
        game.achieved[index] = achieved
        for own, record in zip(_records(game).values(), records, strict=True):
            own[index : index + 1].view(np.uint8)[:] = np.frombuffer(record, np.uint8)
        fits = len(memory) == game.memory[index].nbytes
        game.memory[index] = np.frombuffer(memory, np.float32) if fits else 0
        game.adopt(index)
