"""An SB3 algorithm as a learner in our stages, with our run folder and checkpoints."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from stable_baselines3.common.logger import Logger

from doom_hrl_envs.agents.common.checkpoints import (
    Checkpoint,
    Tensors,
    optimizer_tensors,
    restore_optimizer,
)
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.common.doom_stages import Stage
from doom_hrl_envs.agents.common.muon import MuonAdam
from doom_hrl_envs.agents.heads import doom_heads
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.sb3.vec_env import SB3VecEnv
from doom_hrl_envs.wrappers.stack import find_attribute


class Shaped(VectorWrapper):
    """One head's choices in, and the config's shaped reward out."""

    def __init__(self, env: VectorEnv, config: DoomConfig, heads: str) -> None:
        super().__init__(env)
        self._config, self._heads = config, doom_heads(heads)
        self.single_action_space = spaces.Discrete(self._heads.width)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons = self._heads.buttons(actions[:, None])
        observations, sparse, terminated, truncated, info = self.env.step(buttons)
        rewards = self._config.shaped(sparse, find_attribute(self.env, "events"), truncated)
        return observations, rewards, terminated, truncated, info


def optimiser_settings(config: DoomConfig) -> dict[str, Any]:
    """For an SB3 policy: the optimiser that our own agents have."""
    settings = {"weight_decay": config.weight_decay, "eps": 1e-6}
    return {"optimizer_class": MuonAdam, "optimizer_kwargs": settings}


class Sb3Learner:
    """`policy.learned` is the SB3 policy; `policy` itself plays it a step at a time.

    SB3 plays and learns in one call, so this is its own collector, and all happens in `update`.
    """

    def __init__(
        self,
        policy: Any,
        config: DoomConfig,
        *,
        algorithm: Callable[..., Any],
        wrap: Callable[[VectorEnv], VectorEnv],
        agent: Callable[[dict[str, Any]], Agent],
    ) -> None:
        self.policy, self._config, self.agent = policy, config, agent
        self._algorithm, self._wrap, self._rate = algorithm, wrap, config.learning_rate
        self.finished: list[dict[str, Any]] = []

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> "Sb3Learner":
        config, learned = self._config, self.policy.learned
        self._model = self._algorithm(
            lambda *_, **__: learned,
            SB3VecEnv(self._wrap(envs)),
            learning_rate=lambda _: self._rate,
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

    def may_lag(self, stage: Stage) -> bool:
        return False

    def collect(self) -> None:
        return None

    def update(self, rollout: None, stage: Stage, share: float) -> dict[str, float]:
        model, self._rate = self._model, stage.learning_rate * share
        # The entropy bonus fades with the learning rate.
        model.ent_coef = self._config.entropy * self._rate / (self._config.learning_rate or 1)
        steps = stage.envs * self._config.rollout
        model.learn(steps, self._note, log_interval=None, reset_num_timesteps=False)
        figures = model.logger.name_to_value.items()
        return {name.replace("train/", "sb3/"): float(value) for name, value in figures}

    def tensors(self) -> dict[str, Tensors]:
        return {"optimizer": optimizer_tensors(self.policy.learned.optimizer)}

    def restore(self, checkpoint: Checkpoint) -> None:
        restore_optimizer(self.policy.learned.optimizer, checkpoint.part("optimizer"))

    def _note(self, variables: dict[str, Any], _: Any) -> bool:
        self.finished += filter(None, variables["infos"])
        return True
