"""A policy over several independent categorical heads, whose logits lie side by side."""

from collections.abc import Sequence

import torch


def log_probabilities(logits: torch.Tensor, sizes: Sequence[int]) -> torch.Tensor:
    """Each head's logits, normalised; [..., sum(sizes)] in and out."""
    # Softmax is far faster along a long first axis than along a last axis of two or three.
    heads = logits.movedim(-1, 0).contiguous().split(list(sizes))
    return torch.cat([head.log_softmax(0) for head in heads]).movedim(0, -1)


def log_likelihood(
    logs: torch.Tensor,
    choices: torch.Tensor,
    sizes: Sequence[int],
    used: torch.Tensor | None = None,
) -> torch.Tensor:
    """The log probability of one choice per head, [..., heads], under `log_probabilities`.

    Only the heads in `used`, [..., heads], count.
    """
    starts = torch.tensor([0, *sizes[:-1]], device=logs.device).cumsum(0)
    chosen = logs.gather(-1, choices + starts)
    return (chosen if used is None else chosen * used).sum(-1)


def entropy(
    logs: torch.Tensor, sizes: Sequence[int] = (), used: torch.Tensor | None = None
) -> torch.Tensor:
    """The sum of the heads' entropies, or of those in `used`."""
    terms = -logs.exp() * logs
    if used is None:
        return terms.sum(-1)
    heads = torch.eye(len(sizes)).repeat_interleave(torch.tensor(sizes), 0).to(logs.device)
    return (terms @ heads * used).sum(-1)


def divergence(old_logs: torch.Tensor, logs: torch.Tensor) -> torch.Tensor:
    """KL(old || new) = sum p_old (log p_old - log p), summed over the heads."""
    return (old_logs.exp() * (old_logs - logs)).sum(-1)
