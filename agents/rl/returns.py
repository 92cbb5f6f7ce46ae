"""Returns and advantages, as pure functions."""

import torch


def generalised_advantages(
    rewards: torch.Tensor,
    values: torch.Tensor,
    ends: torch.Tensor,
    gamma: float | torch.Tensor,
    lambda_: float | torch.Tensor,
) -> torch.Tensor:
    """A_t = d_t + gamma lambda A_{t+1}, where d_t = r_t + gamma V_{t+1} - V_t.

    `rewards` and `ends` are [T, N] and `values` is [T + 1, N]. Nothing carries over a step that
    ends an episode, so add gamma V(last observation) to the reward of a truncated one.
    `gamma` and `lambda_` may be [T, N] too.
    """
    discounts = gamma * ~ends
    advantages = rewards + discounts * values[1:] - values[:-1]
    carried = lambda_ * discounts
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += carried[t] * advantages[t + 1]
    return advantages
