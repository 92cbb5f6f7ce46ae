"""Combined options in a vector env. Options differ in length, so one step is one game step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.batching import where
from doom_hrl_envs.wrappers.option_inputs import WorkerInputs
from doom_hrl_envs.wrappers.option_runner import OptionRunner, Transitions
from doom_hrl_envs.wrappers.stack import button_layout, require_vector
from doom_hrl_envs.wrappers.vector.episodes import Episodes, add_step_info, before_autoreset
from doom_hrl_envs.wrappers.workers import Worker


class CombinedOptions(VectorWrapper):
    """An env takes up its action only if it is `deciding`; until then its mask allows no other.

    The reward is the game step's. `info["option"]` describes the option so far.
    """

    def __init__(
        self, env: VectorEnv, workers: Sequence[Worker], *, gamma: float = 0.99, masks: bool = True
    ) -> None:
        super().__init__(require_vector(env, "CombinedOptions"))
        layout = button_layout(env, "CombinedOptions")
        self._runner = OptionRunner(layout, workers, self.num_envs, gamma, masks)
        self._episodes, self._inputs = Episodes(env), WorkerInputs(env, workers)
        self.single_action_space = spaces.Discrete(self._runner.count)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.trace = self._runner.trace
        self.transitions: dict[str, Transitions] = {}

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
        self._inputs.info({})
        self._runner.see(self._inputs.now(observations))
        self.transitions = {}
        return observations, add_step_info(info, {"option": self._runner.report()}, {})

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        runner = self._runner
        observations, *outcome, info = self.env.step(runner.act(actions, ~self._episodes.is_over))
        rewards, terminated, truncated = outcome
        stepped = (
            where(info["_final_info"], info["final_info"], info) if "final_info" in info else info
        )
        stepped = self._inputs.info(stepped)
        after = self._inputs.reached(before_autoreset(observations, info))
        report, self.transitions = runner.settle(after, rewards, terminated, truncated, stepped)
        runner.see(self._inputs.now(observations))
        self._episodes.step(terminated | truncated)
        info = add_step_info(info, {"option": report}, {"option": runner.report()})
        return observations, rewards, terminated, truncated, info
