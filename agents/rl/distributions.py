"""A policy over several independent categorical heads, whose logits lie side by side."""

from collections.abc import Sequence

import torch

# Finite, so that a forbidden choice adds 0 to an entropy, and not NaN. Any lower, and its
# probability would be a subnormal number, on which CPUs are slow.
_FORBIDDEN = -60.0


def masked(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """The logits, with next to no chance for a choice whose mask is False; [..., sum(sizes)]."""
    return logits.masked_fill(~masks, _FORBIDDEN)


def log_probabilities(logits: torch.Tensor, sizes: Sequence[int]) -> torch.Tensor:
    """Each head's logits, normalised; [..., sum(sizes)] in and out."""
    # Softmax is far faster along a long first axis than along a last axis of two or three.
    heads = logits.movedim(-1, 0).contiguous().split(list(sizes))
    return torch.cat([head.log_softmax(0) for head in heads]).movedim(0, -1)


def log_likelihood(
    log_probs: torch.Tensor,
    choices: torch.Tensor,
    sizes: Sequence[int],
    used: torch.Tensor | None = None,
) -> torch.Tensor:
    """The log probability of one choice per head, [..., heads], under `log_probabilities`.

    Only the heads in `used`, [..., heads], count.
    """
    chosen = of_each_head(log_probs, choices, sizes)
    return (chosen if used is None else chosen * used).sum(-1)


def of_each_head(
    log_probs: torch.Tensor, choices: torch.Tensor, sizes: Sequence[int]
) -> torch.Tensor:
    """The log probability of each head's choice, [..., heads]."""
    starts = torch.tensor([0, *sizes[:-1]], device=log_probs.device).cumsum(0)
    return log_probs.gather(-1, choices + starts)


def entropy(
    log_probs: torch.Tensor, sizes: Sequence[int] = (), used: torch.Tensor | None = None
) -> torch.Tensor:
    """The sum of the heads' entropies, or of those in `used`."""
    terms = -log_probs.exp() * log_probs
    if used is None:
        return terms.sum(-1)
    heads = torch.eye(len(sizes)).repeat_interleave(torch.tensor(sizes), 0).to(log_probs.device)
    return (terms @ heads * used).sum(-1)


def divergence(old_log_probs: torch.Tensor, log_probs: torch.Tensor) -> torch.Tensor:
    """KL(old || new) = sum p_old (log p_old - log p), summed over the heads."""
    return (old_log_probs.exp() * (old_log_probs - log_probs)).sum(-1)
