"""The manager's Semi-MDP: one step is one whole combined option."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.core.batching import as_batch, concatenate, unbatch, where
from doom_hrl_envs.wrappers.autoreset import Episodes, add_step_info, before_autoreset
from doom_hrl_envs.wrappers.option_inputs import WorkerInputs
from doom_hrl_envs.wrappers.option_runner import OptionRunner, Transitions
from doom_hrl_envs.wrappers.stack import button_layout, require_single, require_vector
from doom_hrl_envs.wrappers.workers import Worker

_ALL = np.ones(1, bool)


class CombinedOptions(gym.Wrapper, RecordConstructorArgs):
    """A manager's Semi-MDP, in which one step plays one whole combined option.

    The action space is `Discrete(2 ** len(workers))`, where bit k says whether worker k takes
    part. The reward is the option's, and `info["option"]` describes the option.

    Args:
        env: One with an `action_layout`.
        workers: At most 10, each on a subspace of its own.
        gamma: The discount for each game step within an option.
        masks: False lets every worker always start.

    Attributes:
        transitions: Each active worker's game steps in the last option, by its name.
        trace: Counts of all options so far.

    Example:
        >>> from doom_hrl_envs.agents import scripted_workers
        >>> env = CombinedOptions(gym.make("StarDoom-Sketch-v0"), scripted_workers())
        >>> _ = env.reset(seed=0)
        >>> env.step(1)[4]["option"]["index"]  # motion alone
        1
    """

    def __init__(
        self, env: gym.Env, workers: Sequence[Worker], *, gamma: float = 0.99, masks: bool = True
    ) -> None:
        # Not copied, so that a worker that goes on learning is the one that plays.
        RecordConstructorArgs.__init__(
            self, workers=workers, gamma=gamma, masks=masks, _disable_deepcopy=True
        )
        super().__init__(require_single(env, "CombinedOptions"))
        self._runner = OptionRunner(button_layout(env, "CombinedOptions"), workers, 1, gamma, masks)
        self._inputs = WorkerInputs(env, workers)
        self.action_space = gym.spaces.Discrete(self._runner.count)
        self.trace = self._runner.trace
        self.transitions: dict[str, Transitions] = {}

    def action_masks(self) -> np.ndarray:
        """Which options can start now."""
        return self._runner.masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._runner.restart(_ALL, seed)
        self._inputs.info({})
        self._runner.see(self._inputs.now(as_batch(observation)))
        self.transitions = {}
        return observation, info | {"option": unbatch(self._runner.report(), 0)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        runner = self._runner
        steps: list[dict[str, Transitions]] = []
        while not steps or runner.is_running[0]:
            observation, *outcome, info = self.env.step(runner.act([action], _ALL)[0])
            told = self._inputs.info(as_batch(info))
            after = self._inputs.reached(as_batch(observation))
            rewards, terminated, truncated = (np.array([part]) for part in outcome)
            report, transitions = runner.settle(after, rewards, terminated, truncated, told)
            runner.see(after)
            steps.append(transitions)
        self.transitions = {
            name: Transitions(*concatenate([tuple(step[name]) for step in steps]))
            for name in steps[0]
        }
        option = unbatch(report, 0)
        return (
            observation,
            option["reward"],
            terminated.item(),
            truncated.item(),
            info | {"option": option},
        )


class VectorCombinedOptions(VectorWrapper):
    """`CombinedOptions` for a vector env, with the same arguments.

    Options differ in length, so one step is one game step, with that step's reward. An env takes
    up its action only if it is `deciding`; until then its mask allows no other.

    Example:
        >>> from doom_hrl_envs.agents import scripted_workers
        >>> envs = VectorCombinedOptions(gym.make_vec("StarDoom-Sketch-v0", 2), scripted_workers())
        >>> _ = envs.reset(seed=0)
        >>> envs.deciding.tolist(), envs.action_masks().shape
        ([True, True], (2, 16))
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
