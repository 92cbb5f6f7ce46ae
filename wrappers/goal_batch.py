"""The goals of a batch of envs: how they are written, drawn, checked and met."""

import copy
from typing import Any

import numpy as np

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.contract import POSE
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.wrappers.goal_games import GoalGame

KINDS = ("places", "achievements", "both")
IS_PLACE, PLACE, FLAGS = 0, slice(1, 3), slice(3, None)
# A place's coordinates count this many map units, and lie within a map's greatest width.
UNIT, FARTHEST = 512.0, 256.0


def goal_size(game: GoalGame) -> int:
    return FLAGS.start + len(game.achievements)


class GoalBatch:
    """Places are ahead and to the left of where each episode began."""

    def __init__(
        self, game: GoalGame, count: int, kinds: str, radius: float, max_distance: float
    ) -> None:
        self._game, self.kinds = game, checks.one_of("goals", kinds, KINDS)
        self.radius = checks.number("radius", radius, 16, 1024)
        self._max_distance = checks.number("max_distance", max_distance, 2 * self.radius, 10**6)
        self._names, self._size = game.achievements, goal_size(game)
        self.desired = np.zeros((count, self._size), np.float32)
        self.rngs: list[Any] = [None] * count
        self._origins = np.zeros(count, POSE)

    def are_met(self, achieved: Any, desired: Any) -> np.ndarray:
        achieved, desired = np.asarray(achieved), np.asarray(desired)
        if achieved.shape[-1:] != (self._size,) or desired.shape[-1:] != (self._size,):
            raise InputError(
                f"goals have the shape [..., {self._size}]; "
                f"got {achieved.shape} and {desired.shape}"
            )
        distance = UNIT * np.linalg.norm(achieved[..., PLACE] - desired[..., PLACE], axis=-1)
        is_there = (distance <= self.radius) | (desired[..., IS_PLACE] < 0.5)
        return is_there & (achieved[..., FLAGS] + 0.5 > desired[..., FLAGS]).all(-1)

    def standing(self, poses: np.ndarray) -> np.ndarray:
        """Each player's place, and the cosine and sine of its turn to the left, [N, 4]."""
        origins = self._origins
        turn = origins["handed"] * (poses["angle"] - origins["angle"])
        place = _from_world(origins, poses["x"], poses["y"])
        return np.column_stack([place, np.cos(turn), np.sin(turn)]).astype(np.float32)

    def achieved(self, standing: np.ndarray, info: dict[str, Any]) -> np.ndarray:
        goals = np.zeros_like(self.desired)
        if self.kinds != "achievements":
            goals[:, IS_PLACE], goals[:, PLACE] = 1, standing[:, :2]
        if self.kinds != "places":
            goals[:, FLAGS] = self._flags(info)
        return goals

    def begin(self, mask: np.ndarray, info: dict[str, Any], given: list[Any] | None = None) -> None:
        """Draw the goals of new episodes, and then take any that are `given`."""
        self._origins[mask], self.desired = self._game.game.poses()[1][mask], self.desired.copy()
        done = self._flags(info)
        for slot in np.flatnonzero(mask).tolist():
            self.desired[slot] = self._drawn(slot, done[slot])
        self.choose([goal if mask[slot] else None for slot, goal in enumerate(given or ())])

    def choose(self, goals: list[Any]) -> None:
        """One for each env, or None to keep it. If any is refused, none is taken."""
        desired = self.desired.copy()
        for slot, goal in enumerate(goals):
            if goal is not None:
                desired[slot] = self._checked(slot, goal)
        self.desired = desired

    def reachable(self, slot: int, limit: float) -> np.ndarray:
        places = self._game.places(slot, limit)
        return _from_world(self._origins[slot], *places.T).astype(np.float32)

    def saved(self, slot: int) -> Any:
        return copy.deepcopy((self.desired[slot], self._origins[slot].item(), self.rngs[slot]))

    def restore(self, saved: list[Any]) -> None:
        desired, origins, rngs = zip(*copy.deepcopy(saved), strict=True)
        self.desired, self.rngs = np.array(desired), list(rngs)
        self._origins = np.array(list(origins), POSE)

    def _drawn(self, slot: int, done: np.ndarray) -> np.ndarray:
        rng = self.rngs[slot]
        if self.kinds == "achievements" or (self.kinds == "both" and rng.random() < 0.5):
            names = [name for name in self._game.offered(slot) if not done[self._names.index(name)]]
            if not names:
                raise InputError(f"{self._game.label(slot)} offers no achievement as a goal")
            return self._achievement(names[rng.integers(len(names))])
        places = self.reachable(slot, self._max_distance)
        distances = np.linalg.norm(places, axis=1)
        away = places[distances >= min(2 * self.radius / UNIT, distances.max())]
        return self._place(away[rng.integers(len(away))])

    def _checked(self, slot: int, given: Any) -> np.ndarray:
        goal = self._as_vector(given)
        names = [name for name, flag in zip(self._names, goal[FLAGS], strict=True) if flag]
        if {"places": names, "achievements": goal[IS_PLACE]}.get(self.kinds):
            raise InputError(f"with goals={self.kinds!r}, {given!r} cannot be a goal; use 'both'")
        for name in names:
            checks.one_of(f"a goal on {self._game.label(slot)}", name, self._game.offered(slot))
        if goal[IS_PLACE]:
            gap = UNIT * np.linalg.norm(self.reachable(slot, np.inf) - goal[PLACE], axis=1).min()
            if gap > self.radius:
                raise InputError(
                    f"the place {goal[PLACE].tolist()} is unreachable: the player can come no "
                    f"nearer than {gap:.0f} units. Places are in units of {UNIT:.0f}"
                )
        return goal

    def _flags(self, info: dict[str, Any]) -> np.ndarray:
        return np.column_stack([info["achievements"][name] for name in self._names]) >= 0

    def _place(self, place: np.ndarray) -> np.ndarray:
        return np.array([1, *place, *[0] * len(self._names)], np.float32)

    def _achievement(self, name: str) -> np.ndarray:
        return np.eye(self._size, dtype=np.float32)[FLAGS][self._names.index(name)]

    def _as_vector(self, given: Any) -> np.ndarray:
        if isinstance(given, str):
            return self._achievement(checks.one_of("an achievement", given, self._names))
        goal = np.asarray(given)
        if goal.dtype.kind in "iuf" and np.isfinite(goal).all():
            if goal.shape == (2,):
                return self._place(goal)
            if goal.shape == (self._size,):
                flags = np.delete(goal, PLACE)
                if flags.any() and np.isin(flags, (0, 1)).all():
                    return goal.astype(np.float32)
        raise InputError(
            "a goal is an achievement's name, a place (ahead, left), or a vector like "
            f"obs['desired_goal']; got {given!r}"
        )


def _from_world(origins: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    turned = (x - origins["x"] + 1j * (y - origins["y"])) * np.exp(-1j * origins["angle"]) / UNIT
    return np.column_stack([turned.real, origins["handed"] * turned.imag])
