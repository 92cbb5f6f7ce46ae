"""The paper's random turn away from a wall."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.guard import GUARD, guard_buttons, restart_guards
from doom_hrl_envs.wrappers.autoreset import Episodes, add_step_info
from doom_hrl_envs.wrappers.offers import DoomGame, require
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.stack import (
    button_layout,
    refuse_inside,
    require_arrays,
    require_single,
    require_vector,
)
from doom_hrl_envs.wrappers.tallies import read_awareness

_PRESSED = layout.SLICES["last_action"]


class Guards:
    """Call `look` after each reset and step. It reads the awareness at its source."""

    def __init__(self, env: Any, count: int, chance: float) -> None:
        self._chance = float(checks.number("chance", chance, 0, 1))
        self._reader = read_awareness(env, "WallDashGuard")
        button_layout(env, "WallDashGuard")
        require_arrays(env, "WallDashGuard")
        # It could give the guard's buttons another meaning.
        refuse_inside(env, "WallDashGuard", "TransformAction", "VectorizeTransformAction")
        self._game = require(env, DoomGame, "WallDashGuard")
        self._tics = self._game.settings.frame_skip
        self._guards = np.zeros(count, GUARD)

    def look(self) -> None:
        self._reader.refresh()

    def restart(self, chosen: np.ndarray) -> None:
        if chosen.any():
            restart_guards(self._guards, chosen, np.atleast_1d(self._game.episode_seed))

    def sees_wall_dash(self) -> bool:
        """Of the first env."""
        return self._reader.tally.now.item(layout.WALL_DASH) > 0

    def saved(self, slot: int) -> Any:
        return self._guards[slot].item()

    def restore(self, saved: list[Any]) -> None:
        self._guards = np.array(saved, GUARD)
        self.look()

    def steer(self, buttons: np.ndarray, is_idle: Any = False) -> np.ndarray:
        """Change `buttons`, [N, 7], in place. Returns for which envs it did."""
        is_guarded, idle = np.empty(len(buttons), bool), self._guards[is_idle]
        vectors = layout.fitted(self._reader.tally.now, layout.SIZE)
        guard_buttons(self._guards, vectors, buttons, self._tics, self._chance, is_guarded)
        self._guards[is_idle], is_guarded[is_idle] = idle, False
        return is_guarded

    def was_repeated(self, seconds: float) -> bool:
        return round(seconds * TICS_PER_SECOND) > self._tics

    def allow_for_repeats(self, seconds: Any) -> None:
        """A step that took `seconds` turned further, if a wrapper further in repeated it."""
        self._guards["tics_left"] -= np.maximum(np.rint(seconds * TICS_PER_SECOND) - self._tics, 0)

    def pressed(self) -> np.ndarray:
        """The buttons that reached the game in the last step, [N, 7]."""
        return self._reader.tally.reached[:, _PRESSED].astype(np.int8)


class WallDashGuard(Restorable, gym.Wrapper, RecordConstructorArgs):
    """Turns the player by 45 to 180 degrees when it presses forward against a wall.

    Adds `info["action_taken"]`, the buttons really pressed, int8 [7], and `info["guarded"]`:
    whether the guard chose the motion among them.

    Args:
        env: The sketch, or a Doom env inside `Awareness`.
        chance: That such a step starts a turn, from 0 to 1.

    Example:
        >>> WallDashGuard(gym.make("StarDoom-Sketch-v0")).reset(seed=0)[1]["guarded"]
        False
    """

    def __init__(self, env: gym.Env, chance: float = 1.0) -> None:
        RecordConstructorArgs.__init__(self, chance=chance)
        super().__init__(require_single(env, "WallDashGuard"))
        self._guards = Guards(env, 1, chance)
        self._seconds, self._is_guarded = 0.0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._restart(info)
        return observation, info | {"action_taken": DOOM_ACTIONS.press(), "guarded": False}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        buttons = np.array(DOOM_ACTIONS.check_one(action), np.int8)
        # Most steps need no guard, and on one env numpy's calls would be most of the cost.
        if self._is_guarded or self._guards.sees_wall_dash():
            self._is_guarded = self._guards.steer(buttons[None]).item()
        observation, reward, terminated, truncated, info = self.env.step(buttons)
        if info["seconds"] == 0:  # a wrapper further in has reset the env
            self._restart(info)
            report = {"action_taken": DOOM_ACTIONS.press(), "guarded": False}
        else:
            report = {"action_taken": self._guards.pressed()[0], "guarded": self._is_guarded}
        if self._is_guarded and self._guards.was_repeated(
            seconds := info["seconds"] - self._seconds
        ):
            self._guards.allow_for_repeats(seconds)
        self._seconds = info["seconds"]
        return observation, reward, terminated, truncated, info | report

    def _saved(self, slot: int) -> Any:
        return self._guards.saved(slot), self._is_guarded

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._guards.restore([saved[0][0]])
        self._seconds, self._is_guarded = info["seconds"], saved[0][1]
        return observation, info | {"action_taken": DOOM_ACTIONS.press(), "guarded": False}

    def _restart(self, info: dict[str, Any]) -> None:
        self._seconds, self._is_guarded = info["seconds"], False
        self._guards.restart(np.ones(1, bool))


class VectorWallDashGuard(Restorable, VectorWrapper):
    """`WallDashGuard` for a vector env, with the same arguments.

    `info["action_taken"]` is [envs, 7], and `info["guarded"]` is [envs].

    Example:
        >>> envs = VectorWallDashGuard(gym.make_vec("StarDoom-Sketch-v0", 2))
        >>> envs.reset(seed=0)[1]["guarded"].shape
        (2,)
    """

    def __init__(self, env: VectorEnv, chance: float = 1.0) -> None:
        super().__init__(require_vector(env, "WallDashGuard"))
        self._guards, self._episodes = Guards(env, self.num_envs, chance), Episodes(env)
        self._seconds = np.zeros(self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        restarted = self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        self._guards.look()
        self._guards.restart(restarted)
        self._seconds = np.where(restarted, info["seconds"], self._seconds)
        return observations, add_step_info(info, self._idle(), {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = DOOM_ACTIONS.check(actions, (self.num_envs,)).copy()
        has_played = self._episodes.will_play()
        is_guarded = self._guards.steer(buttons, ~has_played)
        observations, rewards, terminated, truncated, info = self.env.step(buttons)
        self._guards.look()
        self._guards.allow_for_repeats(info["seconds"] - self._seconds)
        self._guards.restart(self._episodes.step(terminated | truncated))
        self._seconds = info["seconds"].copy()
        columns = {"action_taken": self._guards.pressed() * has_played[:, None]}
        info = add_step_info(info, columns | {"guarded": is_guarded}, self._idle())
        return observations, rewards, terminated, truncated, info

    def _saved(self, slot: int) -> Any:
        # To the single form, True means only that the guard must be asked.
        return self._guards.saved(slot), True

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._guards.restore([guard for guard, _ in saved])
        self._episodes.restore()
        self._seconds = info["seconds"].copy()
        return observation, add_step_info(info, self._idle(), {})

    def _idle(self) -> dict[str, np.ndarray]:
        buttons = np.zeros((self.num_envs, len(DOOM_ACTIONS.buttons)), np.int8)
        return {"action_taken": buttons, "guarded": np.zeros(self.num_envs, bool)}
