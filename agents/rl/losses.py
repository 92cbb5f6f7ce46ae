"""Losses, as pure functions."""

import torch


def clipped_policy_loss(
    log_ratios: torch.Tensor, advantages: torch.Tensor, clip: float
) -> torch.Tensor:
    """PPO's -mean(min(r A, clip(r, 1 - c, 1 + c) A)), with r = exp(log_ratios)."""
    ratios = log_ratios.exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()


def dual_clipped_policy_loss(
    log_ratios: torch.Tensor, advantages: torch.Tensor, clip: float, dual_clip: float
) -> torch.Tensor:
    """As `clipped_policy_loss`, but where A < 0 the objective is at least `dual_clip` times A.

    Without that bound, one unlikely action that has become likely could swamp a batch.
    """
    ratios = log_ratios.exp()
    capped = torch.where(
        advantages < 0, ratios.clamp(1 - clip, dual_clip), ratios.clamp(max=1 + clip)
    )
    return -(capped * advantages).mean()


def value_loss(values: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """mean((V - target) ** 2)."""
    return (values - targets).square().mean()


def normalised(advantages: torch.Tensor) -> torch.Tensor:
    return (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
