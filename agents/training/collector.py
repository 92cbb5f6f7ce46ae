"""The collector: an actor plays a batch of envs, and its steps become a rollout."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, episode_record
from doom_hrl_envs.core.batching import as_batch, concatenate

Columns = dict[str, torch.Tensor]


class Actor(ABC):
    """An algorithm's part in collecting. `envs` are the task's, in any wrappers that it needs."""

    # Of one env's values, and the axis along which steps are stacked.
    value_shape: tuple[int, ...] = ()
    time_axis = 0

    def __init__(self, envs: VectorEnv, policy: Any) -> None:
        self.envs: Any = envs
        self.policy, self.device = policy, next(policy.parameters()).device

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    @abstractmethod
    def begin(self, observations: Any) -> None:
        """A rollout starts."""

    @abstractmethod
    def act(self, observations: Any) -> tuple[Any, Columns]:
        """The envs' actions, and what the rollout is to keep, [N, ...]."""

    @abstractmethod
    def values(self, observations: Any, timed_out: np.ndarray | None = None) -> torch.Tensor:
        """Of all envs' observations; or before `observe`, of the last ones of those `timed_out`."""

    @abstractmethod
    def observe(self, observations: Any, ends: np.ndarray, info: dict[str, Any]) -> Columns:
        """Take in a step, forget the episodes that it ends, and give more to keep."""

    @abstractmethod
    def finish(self, columns: Columns, last_values: torch.Tensor) -> Any:
        """The rollout, from what was kept and from `rewards`, `ends` and `final_values`.

        The last is the value of what a time-out cut off, and zero at any other step.
        """


class Collector:
    """Plays `length` steps at a time. `episodes` gathers the records of those that end."""

    def __init__(self, actor: Actor, length: int, seed: int) -> None:
        self.policy, self._actor, self._length = actor.policy, actor, length
        self._observations = actor.envs.reset(seed=seed)[0]
        self.episodes: list[Episode] = []

    @torch.no_grad()
    def collect(self) -> Any:
        actor = self._actor
        actor.begin(self._observations)
        rows = [self._step() for _ in range(self._length)]
        columns = {key: torch.stack([row[key] for row in rows], actor.time_axis) for key in rows[0]}
        return actor.finish(columns, actor.values(self._observations))

    def _step(self) -> Columns:
        actor = self._actor
        actions, row = actor.act(self._observations)
        self._observations, rewards, terminated, truncated, info = actor.envs.step(actions)
        ends, timed_out = terminated | truncated, truncated & ~terminated
        row |= {"rewards": actor.tensor(rewards.astype(np.float32)), "ends": actor.tensor(ends)}
        row["final_values"] = torch.zeros(len(ends), *actor.value_shape, device=actor.device)
        if timed_out.any():
            last = concatenate([as_batch(one) for one in info["final_obs"][timed_out]])
            row["final_values"][actor.tensor(timed_out)] = actor.values(last, timed_out)
        self.episodes += [episode_record(info, slot) for slot in np.flatnonzero(ends).tolist()]
        return row | actor.observe(self._observations, ends, info)
