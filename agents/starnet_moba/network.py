"""One encoder, and then a hidden layer, heads and a critic for each worker and for the manager."""

import numpy as np
import torch
from torch import nn

from doom_hrl_envs.agents.ppg.moba_network import MobaNetwork
from doom_hrl_envs.agents.ppg.network import RunningMeanStd
from doom_hrl_envs.moba.versions import Version
from doom_hrl_envs.moba.workers import MANAGER, OPTIONS, ROLES

ROLE_COUNT = MANAGER + 1
_WHAT, _TARGET = ROLES[0], ROLES[4]


class _ByRole(nn.Linear):
    """Each output reads only the features of its own role, which are an equal share of them."""

    mask: torch.Tensor

    def __init__(self, features: int, roles: np.ndarray, gain: float) -> None:
        super().__init__(features, len(roles))
        owners = np.arange(features) * ROLE_COUNT // features
        self.register_buffer("mask", torch.tensor(roles[:, None] == owners), persistent=False)
        nn.init.normal_(self.weight, std=gain * (ROLE_COUNT / features) ** 0.5)
        nn.init.zeros_(self.bias)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(features, self.weight * self.mask, self.bias)


def head_roles(version: Version) -> np.ndarray:
    """The role behind each head. The manager's own is the last."""
    return np.append(ROLES[: len(version.sizes)], MANAGER)


class MobaStarNetwork(MobaNetwork):
    """Its values have a last axis: each worker's intrinsic return, and then the extrinsic one."""

    def __init__(self, version: Version, width: int, attention: str) -> None:
        features, everyone = ROLE_COUNT * (width // 2), np.arange(ROLE_COUNT)
        super().__init__(version, width, False, attention, features)
        self.actor = _ByRole(
            features, head_roles(version).repeat([*version.sizes, len(OPTIONS)]), 0.01
        )
        for name, role in (("query", _TARGET), ("skill_query", _WHAT)):
            if layer := getattr(self, name, None):
                setattr(self, name, _ByRole(features, np.full(layer.out_features, role), 0.01))
        self.critic_hidden = _ByRole(features, everyone.repeat(max(width // 4, 1)), 1.0)
        self.critic = _ByRole(self.critic_hidden.out_features, everyone, 0.1)
        self.usual_returns = RunningMeanStd(ROLE_COUNT, 0.01)
        self.favour_straight_aim()
        with torch.no_grad():
            # A worker learns only while it is on, so at first most of them are.
            self.actor.bias[-len(OPTIONS) :] = torch.tensor(OPTIONS.sum(1))

    def standard_value(self, features: torch.Tensor) -> torch.Tensor:
        return self.critic(self.critic_hidden(features).relu()).float()
