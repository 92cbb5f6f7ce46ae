"""Options in a vector env, where a step is one whole option in each env, or one game step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.batching import where
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.wrappers.autoreset import (
    Episodes,
    add_step_info,
    before_autoreset,
    split_finals,
    stepped_info,
)
from doom_hrl_envs.wrappers.offers import layers
from doom_hrl_envs.wrappers.option_runner import OptionRunner
from doom_hrl_envs.wrappers.options import RunsOptions
from doom_hrl_envs.wrappers.saves import is_harmless
from doom_hrl_envs.wrappers.skills import Skill, SkillRunner
from doom_hrl_envs.wrappers.stack import require_vector
from doom_hrl_envs.wrappers.workers import Worker

Step = tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


class _VectorOptions(RunsOptions, VectorWrapper):
    def _wrap(
        self, env: VectorEnv, members: Sequence[Any], gamma: float, masks: bool, whole: bool
    ) -> None:
        VectorWrapper.__init__(self, require_vector(env, self._name))
        self._begin(members, self.num_envs, gamma, masks)
        self.whole_options = checks.one_of("whole_options", whole, (True, False))
        self._episodes, self._base = Episodes(env), env.unwrapped
        self.single_action_space = spaces.Discrete(self._runner.count)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        strangers = [layer for layer in layers(env) if not is_harmless(layer)]
        if whole and (strangers or not getattr(self._base, "can_hold", False)):
            raise UsageError(
                f"whole options need envs that can wait for each other, which "
                f"{type([*strangers, self._base][0]).__name__} does not allow; put it outside "
                f"{self._name}, wrap each single env, or pass whole_options=False"
            )

    @property
    def deciding(self) -> np.ndarray:
        """The envs that will start an option in the next step."""
        return ~self._runner.is_running & ~self._episodes.is_over

    def action_masks(self) -> np.ndarray:
        return self._runner.masks()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        restarted = self._episodes.reset(options)
        observations, info = self.env.reset(seed=seed, options=options)
        self._runner.restart(restarted, seed)
        return self._report(observations, info)

    def step(self, actions: Any) -> Step:
        observations, rewards, terminated, truncated, info = self._game_step(actions)
        if not self.whole_options:
            return observations, rewards, terminated, truncated, info
        (info, finals), steps = split_finals(info), [self.transitions]
        while (is_running := self._runner.is_running.copy()).any():
            with self._base.holding(~is_running):  # type: ignore[attr-defined]
                observations, _, stops, cuts, latest = self._game_step(actions)
            latest, more = split_finals(latest)
            info = where(is_running, latest, info)
            finals = where(more["_final_obs"], more, finals) if finals and more else finals or more
            terminated, truncated = terminated | stops, truncated | cuts
            steps.append(self.transitions)
        self._join_transitions(steps)
        rewards = stepped_info(info | finals)["option"]["reward"].copy()
        return observations, rewards, terminated, truncated, info | finals

    def _game_step(self, actions: Any) -> Step:
        runner = self._runner
        observations, *outcome, info = self.env.step(
            runner.act(actions, self._episodes.will_play())
        )
        rewards, terminated, truncated = outcome
        stepped = self._inputs.info(stepped_info(info))
        after = self._inputs.reached(before_autoreset(observations, info))
        report, self.transitions = runner.settle(after, rewards, terminated, truncated, stepped)
        runner.see(self._inputs.now(observations))
        self._episodes.step(terminated | truncated)
        info = add_step_info(info, {"option": report}, {"option": runner.report()})
        return observations, rewards, terminated, truncated, info

    def _report(self, observations: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        self._look(observations)
        return observations, add_step_info(info, {"option": self._runner.report()}, {})

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._runner.restore(saved)
        self._episodes.restore()
        return self._report(observation, info)


class VectorCombinedOptions(_VectorOptions):
    """`CombinedOptions` for a vector env, with the same arguments, and `whole_options`.

    With True, every step is a decision in every env, as in the single form. With False, one step
    is one game step, with that step's reward. An env then takes up its action only if it is
    `deciding`; until then its mask allows no other.

    Example:
        >>> from doom_hrl_envs.agents import scripted_workers
        >>> import gymnasium as gym
        >>> envs = VectorCombinedOptions(gym.make_vec("StarDoom-Sketch-v0", 2), scripted_workers())
        >>> _ = envs.reset(seed=0)
        >>> envs.deciding.tolist(), envs.action_masks().shape
        ([True, True], (2, 16))
    """

    _name, _runner_type = "CombinedOptions", OptionRunner

    def __init__(
        self,
        env: VectorEnv,
        workers: Sequence[Worker],
        *,
        gamma: float = 0.99,
        masks: bool = True,
        whole_options: bool = False,
    ) -> None:
        self._wrap(env, workers, gamma, masks, whole_options)


class VectorOptions(_VectorOptions):
    """`Options` for a vector env, with the same arguments, and `whole_options`.

    That is as in `VectorCombinedOptions`, but True by default. Actions are [envs].

    Example:
        >>> import gymnasium as gym
        >>> turn = Skill("turn", lambda obs: [[0, 0, 0, 1, 0, 0, 0]] * 2, max_steps=5)
        >>> envs = VectorOptions(gym.make_vec("StarDoom-Sketch-v0", 2), [turn])
        >>> _ = envs.reset(seed=0)
        >>> envs.step([0, 0])[4]["option"]["length"].tolist()
        [5, 5]
    """

    _name, _runner_type = "Options", SkillRunner

    def __init__(
        self,
        env: VectorEnv,
        skills: Sequence[Skill],
        *,
        gamma: float = 0.99,
        masks: bool = True,
        whole_options: bool = True,
    ) -> None:
        self._wrap(env, skills, gamma, masks, whole_options)
