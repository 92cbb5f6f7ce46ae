"""The manager's Semi-MDP: one step is one whole combined option."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.batching import as_batch, concatenate, unbatch
from doom_hrl_envs.wrappers.option_inputs import WorkerInputs
from doom_hrl_envs.wrappers.option_runner import OptionRunner, Transitions
from doom_hrl_envs.wrappers.stack import button_layout, require_single
from doom_hrl_envs.wrappers.workers import Worker

_ALL = np.ones(1, bool)


class CombinedOptions(gym.Wrapper, RecordConstructorArgs):
    """`Discrete(2 ** len(workers))`, where bit k of an action says whether worker k takes part.

    The reward is the option's, discounted by `gamma`; `info["option"]` describes the option.
    `transitions` holds each active worker's steps in it, and `trace` counts all options.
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
