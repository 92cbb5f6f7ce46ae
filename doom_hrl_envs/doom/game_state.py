"""The game after a reset or a step, and its observation and `info`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from doom_hrl_envs.core.contract import POSE
from doom_hrl_envs.doom.achievements import ACHIEVEMENTS, NOT_YET, achievement_columns
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.maps import unlocks
from doom_hrl_envs.doom.maps.map_sets import GameMap


@dataclass(slots=True)
class GameState:
    """The game after a reset or step. `engine_state` is ViZDoom's last before any exit or death."""

    game_map: GameMap
    engine_state: Any
    screen: np.ndarray
    variables: list[float]
    buttons: list[int]
    # The player has just appeared at the start: after a reset, or a death in the competition.
    is_fresh: bool
    tic: int
    kills: int
    reward: float = 0.0
    outcome: str = "running"
    # In a quest, the unlocks of the map's plan; elsewhere None.
    needed: int | None = None
    # The number of the game's episode, and of the player's life in it.
    life: tuple[int, int] = (0, 0)
    map_index: int = 0
    # The unlocks that the episode began with.
    given: int = 0
    steps: int = 0
    # The achievements so far as bits, and the step of each.
    achieved: int = 0
    achieved_on: tuple[int, ...] = (NOT_YET,) * len(ACHIEVEMENTS)
    # Each sector's floor and ceiling, on a map with movers and with the privilege; never changed.
    heights: np.ndarray | None = None

    def tics_since(self, before: "GameState | None") -> int | None:
        """None if `before` is of another life. A wrapper may have skipped the states between."""
        return self.tic - before.tic if before and before.life == self.life else None

    @property
    def unlocks(self) -> int:
        return int(self.variables[engine.UNLOCKS]) % 2**unlocks.MAX_UNLOCKS | self.given

    @property
    def terminated(self) -> bool:
        return self.outcome in ("exit", "death", "script")

    @property
    def truncated(self) -> bool:
        return self.outcome == "timeout"

    def status(self) -> list[float]:
        health, armor, ammo, weapon = self.variables[:4]
        # Compared one by one, which is several times faster than clipping a small array.
        status = [
            0 if health < 0 else 200 if health > 200 else health,
            200 if armor > 200 else armor,
            0 if ammo < 0 else 600 if ammo > 600 else ammo,
            0 if weapon < 0 else weapon,
        ]
        return status if self.needed is None else [*status, *unlocks.keys_in(self.unlocks)]

    def observation(self) -> dict[str, np.ndarray]:
        return {"screen": self.screen, "status": np.array(self.status(), np.float32)}

    def info(self) -> dict[str, Any]:
        info = {
            "outcome": self.outcome,
            "map": self.game_map.name,
            "seconds": self.tic / TICS_PER_SECOND,
            "kills": self.kills,
            "is_success": self.outcome == "exit",
            "achievements": dict(zip(ACHIEVEMENTS, self.achieved_on)),  # noqa: B905
        }
        if self.needed is not None:
            counts = unlocks.subgoal_info(self.needed, self.unlocks, self.outcome == "exit")
            info |= {name: int(count) for name, count in counts.items()}
        return info


def observations_of(states: Sequence[GameState]) -> dict[str, np.ndarray]:
    return {
        "screen": np.array([state.screen for state in states]),
        "status": np.array([state.status() for state in states], np.float32),
    }


def columns_of(states: Sequence[GameState]) -> dict[str, Any]:
    """A batch's `info`, without its masks."""
    outcomes = np.array([state.outcome for state in states], object)
    rows = np.array([(state.tic, state.kills, *state.achieved_on) for state in states])
    columns = {
        "outcome": outcomes,
        "map": np.array([state.game_map.name for state in states], object),
        "seconds": rows[:, 0] / TICS_PER_SECOND,
        "kills": rows[:, 1],
        "is_success": outcomes == "exit",
        "achievements": achievement_columns(rows[:, 2:]),
    }
    if states[0].needed is not None:
        needed, done = np.array([(state.needed, state.unlocks) for state in states]).T
        columns |= unlocks.subgoal_info(needed, done, columns["is_success"])
    return columns


def poses_of(states: Sequence[GameState]) -> np.ndarray:
    rows = [
        (x, y, math.radians(degrees), 1, state.unlocks, state.map_index)
        for state in states
        for x, y, _, degrees in [state.variables[engine.X : engine.ANGLE + 1]]
    ]
    return np.array(rows, POSE)
