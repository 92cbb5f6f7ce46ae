"""A critic that is told where the monsters are (Pinto et al., 2018). Only the sketch tells it."""

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import nn

from doom_hrl_envs.agents.rl.networks import dense
from doom_hrl_envs.sketch.threats import SECTORS, THREATS
from doom_hrl_envs.sketch.vector import SketchVectorEnv

_INPUTS, _WIDTH = THREATS.itemsize // 4, 96


def read_threats(envs: VectorEnv, is_wanted: bool) -> np.ndarray:
    """Each env's THREATS as floats, or no columns if they are unwanted or unknown."""
    bare = envs.unwrapped
    if is_wanted and isinstance(bare, SketchVectorEnv):
        return bare.threats().view(np.float32).reshape(envs.num_envs, -1)
    return np.zeros((envs.num_envs, 0), np.float32)


class ThreatCritic(nn.Module):
    """It corrects the shared critic, which so stays whole for the stages in ViZDoom.

    With it, waking or killing a monster moves the value at once, long before any shot lands.
    `guess` is an auxiliary head, which teaches the memory to keep track of monsters out of view.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.told, self.seen = dense(_INPUTS + 1, _WIDTH, 1.4), dense(width, _WIDTH, bias=False)
        self.hidden, self.correction = dense(_WIDTH, _WIDTH, 1.4), dense(_WIDTH, 1, 0.01)
        self.guess = dense(width, SECTORS, 0.01)

    def forward(
        self, features: torch.Tensor, threats: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        values = values.detach()
        told = self.told(torch.cat([2 * threats, values[..., None] / 2], -1))
        hidden = self.hidden((told + self.seen(features)).relu_()).relu_()
        return values + self.correction(hidden)[..., 0]

    def guess_loss(self, features: torch.Tensor, threats: torch.Tensor) -> torch.Tensor:
        return (self.guess(features) - threats[..., :SECTORS]).square().sum(-1).mean()

    def hidden_matrices(self) -> list[torch.Tensor]:
        return [self.told.weight, self.seen.weight, self.hidden.weight]
