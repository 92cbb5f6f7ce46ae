"""The saved state of an episode, in ViZDoom or in the sketch: plain data, fit for pickle."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import check_format
from doom_hrl_envs.doom.maps.map_sets import GameMap

FORMAT, VERSION = "stardoom-doom-state", 1
State = dict[str, Any]
# The rules that a state may leave out.
_DEFAULT_RULES = {"messages": True}


class Unpacked(NamedTuple):
    map: int
    rng: np.random.Generator
    episode: dict[str, Any]


def pack(rules: Mapping[str, Any], game_map: GameMap, rng: Any, episode: dict[str, Any]) -> State:
    """`rules` are what an env must share with this one. `rng` draws its later episodes."""
    state = {"format": FORMAT, "version": VERSION, "rules": dict(rules), "map": game_map.name}
    state |= {"sha256": game_map.sha256, "rng": rng.bit_generator.state}
    return state | {"episode": episode}


def unpack(state: Any, rules: Mapping[str, Any], maps: Sequence[GameMap]) -> Unpacked:
    """Refuses a state that this env cannot take up."""
    check_format(state, FORMAT, VERSION, Path("the state"))
    try:
        if names := [name for name, _ in state.get("wrappers", ())]:
            raise InputError(f"the state was saved inside {', '.join(names)}, which this env lacks")
        for name, own in rules.items():
            if (saved := state["rules"].get(name, _DEFAULT_RULES.get(name))) != own:
                raise InputError(f"the state has {name} = {saved!r}, and this env has {own!r}")
        index = next((n for n, one in enumerate(maps) if one.sha256 == state["sha256"]), None)
        if index is None:
            raise InputError(f"the state is of map {state['map']}, which this env does not have")
        bits = getattr(np.random, state["rng"]["bit_generator"])(0)
        bits.state = state["rng"]
        return Unpacked(index, np.random.Generator(bits), state["episode"])
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"the state is damaged: {error!r}") from None


def one_each(states: Any, count: int) -> Sequence[State]:
    if not isinstance(states, list | tuple) or len(states) != count:
        raise InputError(f"set_state needs a list of {count} states, one for each env")
    return states
