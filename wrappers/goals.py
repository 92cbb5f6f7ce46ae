"""Goals, in the convention of Gymnasium-Robotics."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import batching, checks
from doom_hrl_envs.core.batching import as_batch, unbatch, where
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.core.specs import plain
from doom_hrl_envs.wrappers.autoreset import Episodes, before_autoreset, split_finals, stepped_info
from doom_hrl_envs.wrappers.goal_batch import FARTHEST, PLACE, GoalBatch, goal_size
from doom_hrl_envs.wrappers.goal_games import goal_game
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    TakesParallelEnvs,
    require_arrays,
    require_single,
    require_vector,
    single_observation_space,
)

_ALL = np.ones(1, bool)


class _HasGoals(Restorable):
    """The arguments and methods of both forms."""

    _wrap: Any

    def __init__(
        self,
        env: Any,
        goals: str = "both",
        *,
        radius: float = 48.0,
        max_distance: float = 512.0,
        terminate: bool = True,
    ) -> None:
        self._game: Any = env.unwrapped
        self._offers = goal_game(self._game)
        self._wrap(env, goals=goals, radius=radius, max_distance=max_distance, terminate=terminate)
        require_arrays(env, "GoalConditioned")
        count = getattr(env, "num_envs", 1)
        self._goals = GoalBatch(self._offers, count, goals, radius, max_distance)
        self._terminates = checks.one_of("terminate", terminate, (True, False))
        if terminate and not getattr(self._game, "can_hold", True):
            raise UsageError("one player's goal cannot end a match of two; pass terminate=False")

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """1 where the goal is met and otherwise 0: float32 [...], from goals [..., size]."""
        return self._goals.are_met(achieved_goal, desired_goal).astype(np.float32)

    def compute_terminated(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """Whether meeting the goal ends the episode, or `info` tells that the game ended."""
        is_met = self._goals.are_met(achieved_goal, desired_goal)
        return is_met & self._terminates | self._ends(info)[0]

    def compute_truncated(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """Whether `info` tells of a time-out. It may be one dict, a batched one, or a list."""
        is_met = self._goals.are_met(achieved_goal, desired_goal)
        return np.zeros_like(is_met) | self._ends(info)[1]

    def _ends(self, info: Any) -> Any:
        if isinstance(info, list | tuple | np.ndarray):
            return np.array([self._ends(one) for one in info], bool).reshape(-1, 2).T
        return self._offers.ends(info or {})

    def _space(self, env: Any) -> Dict:
        inner = single_observation_space(env)
        parts: dict[str, Any] = (
            dict(inner.spaces) if isinstance(inner, Dict) else {"observation": inner}
        )
        if "awareness" in parts:
            parts.pop("status", None)  # which is in it, and better scaled
        self._vectors = [key for key, part in parts.items() if len(part.shape) == 1]
        self._images = [key for key in parts if key not in self._vectors]
        if "observation" in self._images:
            raise UsageError("GoalConditioned needs a Dict or a vector; leave PixelView out")
        far = np.array([FARTHEST, FARTHEST, 1, 1], np.float32)
        lows, highs = (
            [getattr(parts[key], end) for key in self._vectors] for end in ("low", "high")
        )
        low, high = np.zeros(size := goal_size(self._offers), np.float32), np.ones(size, np.float32)
        low[PLACE], high[PLACE] = -FARTHEST, FARTHEST
        own = {"achieved_goal": Box(low, high), "desired_goal": Box(low, high)}
        own["observation"] = Box(
            np.hstack([*lows, -far], dtype=np.float32), np.hstack([*highs, far], dtype=np.float32)
        )
        return Dict(own | {key: parts[key] for key in self._images})

    def _observed(self, inner: Any, poses: np.ndarray, info: Any) -> tuple[Any, np.ndarray]:
        """A batch of observations, and whether each meets its goal."""
        inner = inner if isinstance(inner, dict) else {"observation": inner}
        standing = self._goals.standing(poses)
        achieved, desired = self._goals.achieved(standing, info), self._goals.desired.copy()
        vectors = np.hstack([*(inner[key] for key in self._vectors), standing], dtype=np.float32)
        own = {"observation": vectors, "achieved_goal": achieved, "desired_goal": desired}
        return own | {key: inner[key] for key in self._images}, self._goals.are_met(
            achieved, desired
        )

    def _require_start(self) -> None:
        if any(rng is None for rng in self._goals.rngs):
            raise gym.error.ResetNeeded("no episode is running; call reset() first")

    def _label(self) -> str:
        return f"GoalConditioned({self._goals.kinds!r})"


class GoalConditioned(TakesParallelEnvs, _HasGoals, gym.Wrapper, RecordConstructorArgs):
    """Pays 1 for meeting a goal, and otherwise 0. `info["is_success"]` says which.

    `obs["observation"]` joins the env's vectors and the player's true pose; images keep their keys.
    `achieved_goal` and `desired_goal` are float32 [16], or [13] in the MOBA: whether a place
    counts, that place as (ahead, left) of the start in units of 512, and a flag per achievement.

    Args:
        env: A Doom env, the sketch or the MOBA, in any of our wrappers. A metre is 32 map units.
        goals: "places", "achievements" or "both". One is drawn at each reset, unless
            `options={"goal": ...}` gives what `set_goal` takes.
        radius: In map units: how near to a place counts as being there.
        max_distance: In map units: the longest walk to a drawn place.
        terminate: False lets the episode go on past a goal, for a manager to set the next.

    Example:
        >>> env = GoalConditioned(gym.make("StarDoom-Sketch-v0"))
        >>> obs, _ = env.reset(seed=0, options={"goal": "exit"})
        >>> env.compute_reward(obs["achieved_goal"], obs["desired_goal"], {}).item()
        0.0
    """

    _parallel = "parallel_twins:ParallelGoalConditioned"

    def _wrap(self, env: gym.Env, **arguments: Any) -> None:
        RecordConstructorArgs.__init__(self, **plain(arguments))
        gym.Wrapper.__init__(self, require_single(env, "GoalConditioned"))
        self.observation_space, self._is_running = self._space(env), False

    def set_goal(self, goal: Any) -> np.ndarray:
        """An achievement's name, a place (ahead, left), or a goal vector. Returns the vector."""
        self._require_start()
        self._goals.choose([goal])
        return self._goals.desired[0].copy()

    def reachable_places(self, max_distance: float = np.inf) -> np.ndarray:
        """Those within such a walk, in map units, with the keys held now. float32 [n, 2]."""
        self._require_start()
        return self._goals.reachable(0, max_distance)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        goal, options = _without_goal(options)
        self._is_running = False
        observation, info = self.env.reset(seed=seed, options=options)
        batching.reseed(self._goals.rngs, seed, _ALL, stream=2)
        self._goals.begin(_ALL, info, [goal])
        self._is_running = True
        return self._report(observation, info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise gym.error.ResetNeeded("no episode is running; call reset() first")
        observation, _, terminated, truncated, info = self.env.step(action)
        observation, info = self._report(observation, info)
        terminated = terminated or (info["is_success"] and self._terminates)
        self._is_running = not (terminated or truncated)
        return observation, float(info["is_success"]), terminated, truncated, info

    def _report(self, observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        batch, is_met = self._observed(as_batch(observation), self._game.poses()[1], info)
        return unbatch(batch, 0), info | {"is_success": is_met.item()}

    def _saved(self, slot: int) -> Any:
        return self._goals.saved(slot), not self._is_running

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._goals.restore([saved[0][0]])
        self._is_running = not saved[0][1]
        return self._report(observation, info)


class VectorGoalConditioned(_HasGoals, VectorWrapper):
    """`GoalConditioned` for a native vector env, with the same arguments.

    Goals are [envs, 16]. `set_goal` and `options["goal"]` take one for each env; None keeps it.

    Example:
        >>> envs = VectorGoalConditioned(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> _ = envs.reset(seed=0)
        >>> envs.set_goal(["exit", None]).shape
        (2, 16)
    """

    def _wrap(self, env: VectorEnv, **_: Any) -> None:
        VectorWrapper.__init__(self, require_vector(env, "GoalConditioned"))
        self.single_observation_space = self._space(env)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._episodes = Episodes(env)
        # Over for their goal alone, which the env inside knows nothing of.
        self._is_won = np.zeros(self.num_envs, bool)

    def set_goal(self, goals: Any) -> np.ndarray:
        self._require_start()
        self._goals.choose(batching.per_env("the goals", goals, self.num_envs))
        return self._goals.desired.copy()

    def reachable_places(self, max_distance: float = np.inf) -> list[np.ndarray]:
        self._require_start()
        return [self._goals.reachable(slot, max_distance) for slot in range(self.num_envs)]

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        goals, options = _without_goal(options)
        goals = batching.per_env("options['goal']", goals, self.num_envs)
        mask = self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        batching.reseed(self._goals.rngs, seed, mask, stream=2)
        self._is_won = self._is_won & ~mask
        self._goals.begin(mask, info, goals)
        return self._report(observations, info)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        has_played = self._episodes.will_play()
        with self._game.holding(self._is_won):
            observations, _, terminated, truncated, info = self.env.step(actions)
        stepped = stepped_info(info)
        reached, is_met = self._observed(
            before_autoreset(observations, info), self._game.poses()[0], stepped
        )
        is_met &= has_played
        self._is_won = self._is_won | is_met & self._terminates & ~(terminated | truncated)
        terminated = terminated | is_met & self._terminates
        begun, info = self._episodes.step(terminated | truncated), split_finals(info)[0]
        if (late := begun & self._is_won).any():
            observations, started = self.env.reset(options={"reset_mask": late})
            info, self._is_won = where(late, started, info), self._is_won & ~late
        if begun.any():
            self._goals.begin(begun, info)
        observations, info = self._report(observations, info)
        if self._episodes.mode is AutoresetMode.SAME_STEP and begun.any():
            columns = _without_masks(stepped) | {"is_success": is_met}
            batching.add_finals(info, begun, reached, columns)
        return observations, is_met.astype(float), terminated, truncated, info

    def _report(self, observations: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        observations, is_met = self._observed(observations, self._game.poses()[1], info)
        return observations, info | {"is_success": is_met}

    def _saved(self, slot: int) -> Any:
        return self._goals.saved(slot), self._episodes.is_over.item(slot)

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._goals.restore([goal for goal, _ in saved])
        self._episodes.restore()
        self._is_won = np.array([is_over for _, is_over in saved]) & ~self._episodes.is_over
        self._episodes.is_over |= self._is_won
        return self._report(observation, info)


def _without_goal(options: Any) -> tuple[Any, Any]:
    if not (isinstance(options, dict) and "goal" in options):
        return None, options
    return options["goal"], {key: value for key, value in options.items() if key != "goal"}


def _without_masks(info: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_masks(part) if isinstance(part, dict) else part
        for key, part in info.items()
        if key[0] != "_"
    }
