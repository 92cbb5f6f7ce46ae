"""DoomNet's two networks, each around an SB3 policy."""

import itertools
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from doom_hrl_envs.agents.doomnet.config import DoomNetConfig
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.policies.pixel_policy import HEADS, SCREEN, SENSES
from doom_hrl_envs.agents.sb3.algorithm import optimiser_settings
from doom_hrl_envs.agents.sb3.features import AwarenessFeatures
from doom_hrl_envs.signals import layout

_CHANNELS = (3, 16, 32, 32, 64, 64)


def thinned(screens: Any, stride: int) -> Any:
    """Every `stride`th row and column."""
    return screens[..., ::stride, ::stride, :]


def thinned_shape(stride: int) -> tuple[int, ...]:
    return thinned(np.empty(SCREEN), stride).shape


def pixel_space(screen: tuple[int, ...], has_advice: bool) -> spaces.Dict:
    advice = {"advice": spaces.Box(0, 1, (doom_heads(HEADS).width,))} if has_advice else {}
    senses = spaces.Box(0, np.inf, (SENSES,))
    return spaces.Dict({"screen": spaces.Box(0, 255, screen, np.uint8), "senses": senses, **advice})


class FrameFeatures(BaseFeaturesExtractor):
    """Convolutions of stride 2, down to 4 x 5, and a dense layer, which also gets the senses."""

    def __init__(self, space: spaces.Dict, width: int) -> None:
        super().__init__(space, width)
        self.eye, shape = nn.Sequential(), space["screen"].shape or ()
        channels = _CHANNELS if shape[1] == SCREEN[0] else _CHANNELS[:-1]
        for before, after in itertools.pairwise(channels):
            self.eye.extend([nn.Conv2d(before, after, 3, 2, 1), nn.ReLU()])
        seen = self.eye(torch.zeros(1, *shape)).numel()
        self.dense = nn.Linear(seen + SENSES, width)

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        # Frames are dark, and the CPU's convolutions are fastest in this memory layout.
        frames = (4 * observations["screen"] - 1).contiguous(memory_format=torch.channels_last)
        seen = torch.cat([self.eye(frames).flatten(1), observations["senses"]], 1)
        return self.dense(seen).relu()


class _LstmPolicy(RecurrentActorCriticPolicy):
    def evaluate_actions(self, obs: Any, *others: Any) -> Any:
        """With advice, SB3's entropy bonus pulls toward the teacher and not toward chance."""
        values, log_likelihoods, bonus = super().evaluate_actions(obs, *others)
        if isinstance(obs, dict) and "advice" in obs:
            buttons: Any = self.action_dist.distribution
            bonus = (obs["advice"] * buttons.logits).sum(1)
        return values, log_likelihoods, bonus

    @staticmethod
    def _process_sequence(
        features: torch.Tensor, states: Any, starts: torch.Tensor, lstm: nn.LSTM
    ) -> Any:
        """SB3 steps slowly through any batch in which an episode starts.

        Its buffer cuts sequences at every start, so clearing their first states does the same.
        """
        by_sequence = starts.reshape(states[0].shape[1], -1)
        if not by_sequence[:, 1:].any():
            states = tuple(state * (1 - by_sequence[:, :1]) for state in states)
            starts = torch.zeros_like(starts)
        return RecurrentActorCriticPolicy._process_sequence(features, states, starts, lstm)


class _DoomNet(nn.Module):
    def __init__(self, config: DoomNetConfig, space: spaces.Space, features: type) -> None:
        super().__init__()
        self.memory_size = 2 * config.width
        self.learned = _LstmPolicy(
            space,
            spaces.Discrete(doom_heads(HEADS).width),
            lambda _: config.learning_rate,
            net_arch=[config.width],
            activation_fn=nn.ReLU,
            features_extractor_class=features,
            features_extractor_kwargs={"width": config.width},
            lstm_hidden_size=config.width,
            # With the actor's LSTM instead, SB3 would keep the value's gradient from the features.
            enable_critic_lstm=False,
            **optimiser_settings(config),
        )

    def _step(self, observations: Any, memory: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The actor alone, written out so that it exports."""
        policy, (hidden, cell) = self.learned, memory.chunk(2, 1)
        from_input, from_hidden, *biases = policy.lstm_actor.parameters()
        features = policy.features_extractor(observations)
        gates = features @ from_input.T + hidden @ from_hidden.T + sum(biases)
        enter, keep, new, show = gates.chunk(4, 1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        logits = policy.action_net(policy.mlp_extractor.forward_actor(hidden))
        return logits, torch.cat([hidden, cell], 1)


class AwareDoomNet(_DoomNet):
    def __init__(self, config: DoomNetConfig) -> None:
        super().__init__(config, layout.space(config.is_quest), AwarenessFeatures)

    def forward(self, awareness: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self._step(awareness, memory)


class PixelDoomNet(_DoomNet):
    def __init__(self, config: DoomNetConfig) -> None:
        *sides, colours = thinned_shape(config.pixel_stride)
        # SB3 puts the colours first.
        space = pixel_space((colours, *sides), bool(config.teacher))
        super().__init__(config, space, FrameFeatures)
        self._stride = config.pixel_stride

    def forward(
        self, screen: torch.Tensor, senses: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        frames = thinned(screen, self._stride).permute(0, 3, 1, 2) / 255
        return self._step({"screen": frames, "senses": senses}, memory)
