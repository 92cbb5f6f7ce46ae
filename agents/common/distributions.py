"""A policy over several independent categorical heads, whose logits lie side by side."""

from collections.abc import Sequence

import torch


def log_probabilities(logits: torch.Tensor, sizes: Sequence[int]) -> torch.Tensor:
    """Each head's logits, normalised; [..., sum(sizes)] in and out."""
    # Softmax is far faster along a long first axis than along a last axis of two or three.
    heads = logits.movedim(-1, 0).contiguous().split(list(sizes))
    return torch.cat([head.log_softmax(0) for head in heads]).movedim(0, -1)


def log_likelihood(logs: torch.Tensor, choices: torch.Tensor, sizes: Sequence[int]) -> torch.Tensor:
    """The log probability of one choice per head, [..., heads], under `log_probabilities`."""
    starts = torch.tensor([0, *sizes[:-1]], device=logs.device).cumsum(0)
    return logs.gather(-1, choices + starts).sum(-1)


def entropy(logs: torch.Tensor) -> torch.Tensor:
    """The sum of the heads' entropies."""
    return -(logs.exp() * logs).sum(-1)
