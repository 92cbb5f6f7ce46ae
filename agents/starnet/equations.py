"""The paper's returns and objectives, as pure functions. Tensors over time are [N, T]."""

import torch


def actor_critic_loss(
    log_probs: torch.Tensor,
    choices: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    alpha: float,
) -> torch.Tensor:
    """Minus the mean of A log pi(a) - (R - V)^2 + alpha H(pi), where A = R - V has no gradient.

    This is Eq. 1 with the manager's returns, and Eq. 2 with a worker's.
    `log_probs` is [rows, choices].
    """
    advantages = returns - values
    chosen = log_probs.gather(1, choices[:, None])[:, 0]
    entropies = -(log_probs.exp() * log_probs).sum(1)
    return -(advantages.detach() * chosen - advantages.square() + alpha * entropies).mean()


def option_returns(
    rewards: torch.Tensor, next_values: torch.Tensor, option_ends: torch.Tensor, gamma: float
) -> torch.Tensor:
    """R_t = r_t + gamma R_{t+1}, with V(s_{t+1}) for R_{t+1} where the option ends, and at the end.

    `next_values` must be zero after an exit or a death.
    """
    returns = rewards + gamma * next_values
    for t in reversed(range(rewards.shape[1] - 1)):
        onward = rewards[:, t] + gamma * returns[:, t + 1]
        returns[:, t] = torch.where(option_ends[:, t], returns[:, t], onward)
    return returns


def episode_returns(
    rewards: torch.Tensor, ends: torch.Tensor, gamma: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """The discounted reward up to the episode's end or the last step, whichever is first.

    Also the discount on what follows the last step, which is negative once the episode has ended.
    """
    returns, discounts = torch.zeros_like(rewards), torch.zeros_like(rewards)
    later, discount = torch.zeros_like(rewards[:, 0]), torch.ones_like(rewards[:, 0])
    for t in reversed(range(rewards.shape[1])):
        returns[:, t] = later = rewards[:, t] + gamma * later * ~ends[:, t]
        discount = torch.where(ends[:, t] | (discount < 0), -1.0, gamma * discount)
        discounts[:, t] = discount
    return returns, discounts
