"""A Stable-Baselines3 algorithm on our tasks, with our trainer and checkpoints."""

from abc import abstractmethod
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorActionWrapper, VectorEnv
from gymnasium.vector.utils import batch_space
from stable_baselines3.common.logger import Logger

from doom_hrl_envs.agents.evaluation.episodes import Episode
from doom_hrl_envs.agents.rl.optimizers import MuonAdam
from doom_hrl_envs.agents.sb3.vec_env import SB3VecEnv
from doom_hrl_envs.agents.training.doom_stages import DoomAlgorithm, DoomConfig
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task

C = TypeVar("C", bound=DoomConfig)


def optimiser_settings(config: DoomConfig) -> dict[str, Any]:
    """For an SB3 policy: the optimiser that our own agents have."""
    settings = {"weight_decay": config.weight_decay, "eps": 1e-6}
    return {"optimizer_class": MuonAdam, "optimizer_kwargs": settings}


class _OneHead(VectorActionWrapper):
    def __init__(self, envs: VectorEnv, task: Task) -> None:
        super().__init__(envs)
        self._task, self.single_action_space = task, spaces.Discrete(sum(task.sizes))
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> np.ndarray:
        return self._task.actions(actions[:, None])


class Sb3Algorithm(DoomAlgorithm[C]):
    """`policy.learned` is the SB3 policy; `policy` itself plays it a step at a time.

    SB3 collects and learns in one call, so this is its own collector, and all happens in `update`.
    """

    @abstractmethod
    def wrap(self, envs: VectorEnv) -> VectorEnv:
        """The task's envs as the policy observes them, with any more rewards."""

    @abstractmethod
    def model(self, *arguments: Any, **settings: Any) -> Any: ...

    def prepare(self) -> None:
        self.optimizers = {"optimizer": self.policy.learned.optimizer}

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Any:
        config, learned = self.config, self.policy.learned
        self.episodes: list[Episode] = []
        self._learning_rate = config.learning_rate
        self._model = self.model(
            lambda *_, **__: learned,
            SB3VecEnv(_OneHead(self.wrap(envs), self.task)),
            learning_rate=lambda _: self._learning_rate,
            n_steps=config.rollout,
            batch_size=min(config.envs // config.minibatches, stage.envs) * config.rollout,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            vf_coef=config.value_weight,
            max_grad_norm=config.max_gradient,
            seed=seed,
            device=learned.device,
        )
        self._model.set_logger(Logger(None, []))
        return self

    def collect(self) -> None:
        return None

    def update(self, rollout: None, progress: Progress) -> Metrics:
        model, self._learning_rate = self._model, progress.learning_rate
        model.ent_coef = self.entropy_weight(progress)
        steps = progress.stage.envs * self.config.rollout
        model.learn(steps, self._note_episodes, log_interval=None, reset_num_timesteps=False)
        metrics = model.logger.name_to_value.items()
        return {name.replace("train/", "sb3/"): float(value) for name, value in metrics}

    def _note_episodes(self, variables: dict[str, Any], _: Any) -> bool:
        self.episodes += filter(None, variables["infos"])
        return True
