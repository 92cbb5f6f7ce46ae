"""Any other Gymnasium env with discrete actions as a task."""

import contextlib
import functools
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import STATISTICS, Episode, Job, Plan
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.training.config import TaskConfig
from doom_hrl_envs.agents.training.policy_actor import TorchAgent
from doom_hrl_envs.agents.training.task import VALIDATION_SEED, Metrics, Stage, Task
from doom_hrl_envs.core.errors import InputError

MAX_INPUTS, MAX_LOGITS = 16_384, 4096
# An env with no time limit must not hold up a validation for ever.
_VALIDATION_LIMIT = functools.partial(gym.wrappers.TimeLimit, max_episode_steps=20_000)
_RETURNS = functools.partial(gym.wrappers.RecordEpisodeStatistics, stats_key=STATISTICS)


class GymTask(Task):
    """`shape` is from a checkpoint, which then loads without its env."""

    def __init__(self, config: TaskConfig, shape: dict[str, Any] | None = None) -> None:
        super().__init__(config)
        if shape:
            self.inputs, self.sizes = shape["inputs"], shape["sizes"]
            return
        try:
            envs = gym.make_vec(config.env, 1, **_arguments())
        except gym.error.Error as error:
            raise InputError(f"cannot make the env {config.env!r}: {error}") from None
        with contextlib.closing(envs):
            self.inputs, self.sizes = _measure(envs, config.env)
            self.action_space: Any = envs.single_action_space

    def training_envs(self, stage: Stage, policy: Any) -> VectorEnv:
        return gym.make_vec(self.config.env, stage.envs, **_arguments())

    def validation_job(self, stage: Stage) -> Job:
        plans = [Plan(VALIDATION_SEED + n, {}) for n in range(stage.validation_episodes)]
        return Job(self.config.env, _arguments(_VALIDATION_LIMIT), plans, [{}] * len(plans))

    def metrics(self, episodes: list[Episode]) -> Metrics:
        return {"merit": float(np.mean([episode["return"] for episode in episodes]))}

    def actions(self, choices: np.ndarray) -> np.ndarray:
        space = self.action_space
        start = 0 if isinstance(space, spaces.MultiBinary) else space.start
        return (choices.reshape(len(choices), *space.shape) + start).astype(space.dtype)

    def agent(self, policy: Any, sensing: dict[str, Any], is_batched: bool) -> Agent:
        return _GymAgent(policy, self)

    def state(self, stage: Stage) -> dict[str, Any]:
        return {"shape": {"inputs": self.inputs, "sizes": self.sizes}}


class _GymAgent(TorchAgent):
    _task: GymTask

    def attach(self, envs: VectorEnv) -> VectorEnv:
        if _measure(envs, "this env") != (self._task.inputs, self._task.sizes):
            raise InputError("this policy was trained on an env with other spaces")
        self._task.action_space = envs.single_action_space
        return super().attach(envs)


def _arguments(*wrappers: Any) -> dict[str, Any]:
    return {
        "vectorization_mode": "sync",
        "vector_kwargs": {"autoreset_mode": AutoresetMode.SAME_STEP},
        "wrappers": [gym.wrappers.FlattenObservation, *wrappers, _RETURNS],
    }


def _measure(envs: VectorEnv, env_id: str) -> tuple[int, list[int]]:
    """The size of an observation, and of each head."""
    space, inputs = envs.single_action_space, spaces.flatdim(envs.single_observation_space)
    if isinstance(space, spaces.Discrete):
        sizes = [int(space.n)]
    elif isinstance(space, spaces.MultiDiscrete):
        sizes = space.nvec.flatten().tolist()
    elif isinstance(space, spaces.MultiBinary):
        sizes = [2] * spaces.flatdim(space)
    else:
        raise InputError(
            f"training needs a Discrete, MultiDiscrete or MultiBinary action; {env_id} has {space}"
        )
    if inputs > MAX_INPUTS or sum(sizes) > MAX_LOGITS:
        raise InputError(
            f"{env_id} has {inputs:,} observed values and {sum(sizes):,} choices; "
            f"the limits are {MAX_INPUTS:,} and {MAX_LOGITS:,}"
        )
    return inputs, sizes
