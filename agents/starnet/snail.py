"""SNAIL (Mishra et al., 2018): causal dilated convolutions, then causal attention.

Every block takes [N, T, channels] and a cache of what it needs from the steps before, and returns
the new cache. So playing is the same code as learning, with T = 1. `ages` counts each step's
predecessors in its episode, and nothing older is read.
"""

import torch
from torch import nn

from doom_hrl_envs.agents.rl.networks import dense

DILATIONS, FILTERS = (1, 2, 4, 8, 16), 24
WINDOW, KEYS, VALUES = 32, 16, 32
Memory = list[torch.Tensor]


class DenseBlock(nn.Module):
    """A gated convolution with two taps: this step, and the one `dilation` before it."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.taps = dense(channels, 4 * FILTERS)
        self.outputs, self.cache_shape = FILTERS, (dilation, 2 * FILTERS)

    def forward(
        self, inputs: torch.Tensor, ages: torch.Tensor, cache: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        dilation, steps = cache.shape[1], inputs.shape[1]
        for_now, for_later = self.taps(inputs).split(2 * FILTERS, -1)
        history = torch.cat([cache, for_later], 1)
        mixed = for_now + history[:, :steps] * (ages >= dilation)[..., None]
        signal, gate = mixed.split(FILTERS, -1)
        return signal.contiguous().tanh() * gate.contiguous().sigmoid(), history[:, steps:]


class AttentionBlock(nn.Module):
    """Attends to the last WINDOW steps, with a learned liking for each lag."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.taps = dense(channels, 2 * KEYS + VALUES)
        self.lag_bias = nn.Parameter(torch.zeros(WINDOW))
        self.outputs, self.cache_shape = VALUES, (WINDOW - 1, KEYS + VALUES)

    def forward(
        self, inputs: torch.Tensor, ages: torch.Tensor, cache: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        steps = inputs.shape[1]
        queries, entries = self.taps(inputs).split([KEYS, KEYS + VALUES], -1)
        history = torch.cat([cache, entries], 1)
        keys, values = history.split([KEYS, VALUES], -1)
        places = torch.arange(history.shape[1], device=inputs.device)
        lags = places[-steps:, None] - places
        is_hidden = (lags < 0) | (lags >= WINDOW) | (lags > ages[..., None])
        scores = queries @ keys.transpose(1, 2) / KEYS**0.5
        scores = scores + self.lag_bias[lags.clamp(0, WINDOW - 1)]
        return scores.masked_fill(is_hidden, -1e9).softmax(-1) @ values, history[:, steps:]


class Snail(nn.Module):
    """Each block appends its output to its input. The memory is an age and the blocks' caches."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        blocks: list[DenseBlock | AttentionBlock] = [
            DenseBlock(channels + index * FILTERS, dilation)
            for index, dilation in enumerate(DILATIONS)
        ]
        blocks.append(AttentionBlock(channels + len(DILATIONS) * FILTERS))
        self.blocks = nn.ModuleList(blocks)
        self.outputs = channels + sum(block.outputs for block in blocks)
        self.memory_shapes = [(1, 1), *(block.cache_shape for block in blocks)]

    def forward(
        self, inputs: torch.Tensor, memory: Memory, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, Memory]:
        """`ends`, [N, T], marks the steps after which a new episode begins."""
        age, *caches = memory
        steps = torch.arange(inputs.shape[1] + 1, device=inputs.device)
        ages = age[:, 0] + steps
        if ends is not None:
            starts = torch.where(ends, steps[1:], -age[:, 0]).cummax(1).values
            ages = torch.cat([ages[:, :1], steps[1:] - starts], 1)
        memory = [ages[:, -1:, None]]
        for block, cache in zip(self.blocks, caches, strict=True):
            outputs, cache = block(inputs, ages[:, :-1], cache)
            inputs = torch.cat([inputs, outputs], -1)
            memory.append(cache)
        return inputs, memory
