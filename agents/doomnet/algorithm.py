"""DoomNet: sb3-contrib's recurrent PPO, on frames or on the awareness vector."""

from typing import Any

import torch
from gymnasium.vector import VectorEnv
from sb3_contrib import RecurrentPPO

from doom_hrl_envs.agents.doomnet.config import DoomNetConfig
from doom_hrl_envs.agents.doomnet.facing import Facing
from doom_hrl_envs.agents.doomnet.network import AwareDoomNet, PixelDoomNet
from doom_hrl_envs.agents.doomnet.observations import FramesAndSenses
from doom_hrl_envs.agents.doomnet.teacher import Teacher
from doom_hrl_envs.agents.policies import pixel_policy
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.sb3.algorithm import Sb3Algorithm
from doom_hrl_envs.agents.training.doom_task import on_arrays
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes
from doom_hrl_envs.agents.training.task import Task
from doom_hrl_envs.wrappers.vector import AwarenessView


class DoomNet(Sb3Algorithm[DoomNetConfig]):
    name, config_type = "doomnet", DoomNetConfig

    def __init__(self, config: DoomNetConfig, task: Task) -> None:
        super().__init__(config, task)
        self.policy = PixelDoomNet(config) if config.sees_pixels else AwareDoomNet(config)

    def prepare(self) -> None:
        super().prepare()
        self._teacher = Teacher(self.config.teacher) if self.config.teacher else None

    def wrap(self, envs: VectorEnv) -> VectorEnv:
        config = self.config
        envs = Facing(envs, config.facing_reward) if config.facing_reward else envs
        if config.sees_pixels:
            return FramesAndSenses(envs, config.pixel_stride, self._teacher)
        return AwarenessView(envs)

    def model(self, *arguments: Any, **settings: Any) -> RecurrentPPO:
        return RecurrentPPO(*arguments, n_epochs=self.config.epochs, **settings)  # type: ignore[misc]

    def agent(self, sensing: dict[str, Any], is_batched: bool) -> Agent:
        if not self.config.sees_pixels:
            return super().agent(sensing, is_batched)
        return pixel_policy.PixelAgent(on_arrays(self.policy), self.policy.memory_size)

    def to_onnx(self, sensing: dict[str, Any]) -> bytes:
        if not self.config.sees_pixels:
            return super().to_onnx(sensing)
        examples = {
            "screen": torch.zeros(2, *pixel_policy.SCREEN, dtype=torch.uint8),
            "senses": torch.zeros(2, pixel_policy.SENSES),
            "memory": torch.zeros(2, self.policy.memory_size),
        }
        inputs = {port: (example, "batch") for port, example in examples.items()}
        metadata = {"format": pixel_policy.FORMAT, "version": pixel_policy.VERSION}
        return onnx_bytes(self.policy, inputs, ["logits", "next_memory"], metadata)
