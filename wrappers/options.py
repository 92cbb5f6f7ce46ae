"""The manager's Semi-MDP: one step is one whole option."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from doom_hrl_envs.core.batching import as_batch, concatenate, unbatch
from doom_hrl_envs.wrappers.option_inputs import WorkerInputs
from doom_hrl_envs.wrappers.option_runner import OptionRunner, Transitions
from doom_hrl_envs.wrappers.saves import Restorable
from doom_hrl_envs.wrappers.skills import Skill, SkillRunner
from doom_hrl_envs.wrappers.stack import TakesParallelEnvs, button_layout, require_single
from doom_hrl_envs.wrappers.workers import Worker

_ALL = np.ones(1, bool)


class RunsOptions(Restorable):
    """What both kinds of options share, single and vector."""

    _name: str
    _runner_type: type[OptionRunner]

    def _begin(self, members: Sequence[Any], count: int, gamma: float, masks: bool) -> None:
        layout = button_layout(self.env, self._name)
        self._runner = self._runner_type(layout, members, count, gamma, masks)
        self._inputs = WorkerInputs(self.env, self._runner.workers, self._name)
        self.trace = self._runner.trace
        self.transitions: dict[str, Transitions] = {}

    def _look(self, observations: Any) -> None:
        """After a reset or a restore."""
        self._inputs.info({})
        self._runner.see(self._inputs.now(observations))
        self.transitions = {}

    def _join_transitions(self, steps: list[dict[str, Transitions]]) -> None:
        self.transitions = {
            name: Transitions(*concatenate([tuple(step[name]) for step in steps if name in step]))
            for name in steps[0]
        }

    def _label(self) -> str:
        sizes = ((worker.name, worker.memory_size) for worker in self._runner.workers)
        return f"{self._name}({', '.join(f'{n}[{size}]' if size else n for n, size in sizes)})"

    def _saved(self, slot: int) -> Any:
        return self._runner.saved(slot)


class _SingleOptions(TakesParallelEnvs, RunsOptions, gym.Wrapper, RecordConstructorArgs):
    def _wrap(self, env: gym.Env, members: Sequence[Any], gamma: float, masks: bool) -> None:
        gym.Wrapper.__init__(self, require_single(env, self._name))
        self._begin(members, 1, gamma, masks)
        self.action_space = gym.spaces.Discrete(self._runner.count)

    def action_masks(self) -> np.ndarray:
        """Which options can start now."""
        return self._runner.masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._runner.restart(_ALL, seed)
        return self._report(observation, info)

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
        self._join_transitions(steps)
        option = unbatch(report, 0)
        info = info | {"option": option}
        return observation, option["reward"], terminated.item(), truncated.item(), info

    def _report(self, observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        self._look(as_batch(observation))
        return observation, info | {"option": unbatch(self._runner.report(), 0)}

    def _restored(self, saved: list[Any], observation: Any, info: Any) -> tuple[Any, Any]:
        self._runner.restore(saved)
        return self._report(observation, info)


class CombinedOptions(_SingleOptions):
    """A manager's Semi-MDP, in which one step plays one whole combined option.

    The action space is `Discrete(2 ** len(workers))`, where bit k says whether worker k takes
    part. The reward is the option's, and `info["option"]` describes the option.

    Args:
        env: One with an `action_layout`. On a PettingZoo env, a step is one game step.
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

    _name, _runner_type = "CombinedOptions", OptionRunner
    _parallel = "parallel_twins:ParallelCombinedOptions"

    def __init__(
        self, env: gym.Env, workers: Sequence[Worker], *, gamma: float = 0.99, masks: bool = True
    ) -> None:
        # Not copied, so that a worker that goes on learning is the one that plays.
        RecordConstructorArgs.__init__(
            self, workers=workers, gamma=gamma, masks=masks, _disable_deepcopy=True
        )
        self._wrap(env, workers, gamma, masks)


class Options(_SingleOptions):
    """A manager's Semi-MDP, in which one step plays one skill to its end.

    The action space is `Discrete(len(skills))`. All else is as in `CombinedOptions`.

    Args:
        env: One with an `action_layout`.
        skills: At most 256.
        gamma: The discount for each game step within an option.
        masks: False lets every skill always start.

    Example:
        >>> walk = Skill("walk", lambda obs: [[0, 0, 1, 0, 0, 0, 0]], max_steps=5)
        >>> env = Options(gym.make("StarDoom-Sketch-v0"), [walk])
        >>> _ = env.reset(seed=0)
        >>> env.step(0)[4]["option"]["length"]
        5
    """

    _name, _runner_type = "Options", SkillRunner
    _parallel = "parallel_twins:ParallelOptions"

    def __init__(
        self, env: gym.Env, skills: Sequence[Skill], *, gamma: float = 0.99, masks: bool = True
    ) -> None:
        RecordConstructorArgs.__init__(
            self, skills=skills, gamma=gamma, masks=masks, _disable_deepcopy=True
        )
        self._wrap(env, skills, gamma, masks)
