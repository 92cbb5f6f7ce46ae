"""Losses, as pure functions."""

import torch


def clipped_policy_loss(
    log_ratios: torch.Tensor, advantages: torch.Tensor, clip: float
) -> torch.Tensor:
    """PPO's -mean(min(r A, clip(r, 1 - c, 1 + c) A)), with r = exp(log_ratios)."""
    ratios = log_ratios.exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()


def normalised(advantages: torch.Tensor) -> torch.Tensor:
    return (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
