"""The awareness vector's way into an SB3 policy."""

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from doom_hrl_envs.agents.rl.networks import Inputs, dense


class AwarenessFeatures(BaseFeaturesExtractor):
    """The same inputs and dense layers as the flat PPO and StarNet's motion worker have."""

    def __init__(self, space: spaces.Box, width: int) -> None:
        super().__init__(space, width)
        inputs = Inputs(space.shape[0])
        first, second = dense(inputs.size, 2 * width, 1.4), dense(2 * width, width, 1.4)
        self.layers = nn.Sequential(inputs, first, nn.ReLU(), second, nn.ReLU())

    def forward(self, awareness: torch.Tensor) -> torch.Tensor:
        return self.layers(awareness)
