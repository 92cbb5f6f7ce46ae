"""FeUdal's formulae, as pure functions of sequences, [T, N, ...].

`episodes` numbers each step's episode, so that nothing reaches from one into another.
"""

from collections.abc import Callable

import torch
from torch.nn.functional import cosine_similarity

Pair = tuple[torch.Tensor, torch.Tensor]


def pooled(values: torch.Tensor, episodes: torch.Tensor, horizon: int) -> torch.Tensor:
    """Each step's sum over its last `horizon` steps. The first `horizon` rows are history."""
    steps = len(values) - horizon
    windows = [slice(start, start + steps) for start in range(1, horizon + 1)]
    total = torch.zeros_like(values[horizon:])
    for window in windows:
        total = total + values[window] * (episodes[window] == episodes[horizon:])[..., None]
    return total


def dilated(
    cell: Callable[[torch.Tensor, Pair], Pair],
    inputs: torch.Tensor,
    history: Pair,
    episodes: torch.Tensor,
) -> Pair:
    """An LSTM whose step t goes on from step t - r, where r is the length of `history`.

    `episodes` and the returned states begin with that history.
    """
    radius, count = history[0].shape[:2]
    carries = (episodes[radius:] == episodes[:-radius])[..., None]
    states = [history]
    # The r steps of a block do not depend on each other.
    for block, carry in zip(inputs.split(radius), carries.split(radius), strict=True):
        hidden, memory = ((part[: len(block)] * carry).flatten(0, 1) for part in states[-1])
        hidden, memory = cell(block.flatten(0, 1), (hidden, memory))
        states.append((hidden.unflatten(0, (-1, count)), memory.unflatten(0, (-1, count))))
    return torch.cat([state[0] for state in states]), torch.cat([state[1] for state in states])


def goal_reward(
    states: torch.Tensor, goals: torch.Tensor, episodes: torch.Tensor, horizon: int
) -> torch.Tensor:
    """r_t = 1/c sum_{i=1..c} cos(s_t - s_{t-i}, g_{t-i}). The first c rows are history."""
    total = torch.zeros_like(states[horizon:, :, 0])
    for back in range(1, horizon + 1):
        then = slice(horizon - back, -back)
        agreement = cosine_similarity(states[horizon:] - states[then], goals[then], -1)
        total += agreement * (episodes[horizon:] == episodes[then])
    return total / horizon


def transitions(states: torch.Tensor, episodes: torch.Tensor, horizon: int) -> torch.Tensor:
    """s_{t+c} - s_t, or up to the last step at hand in t's episode."""
    reached = states.clone()
    for ahead in range(1, min(horizon + 1, len(states))):
        is_same = (episodes[ahead:] == episodes[:-ahead])[..., None]
        reached[:-ahead] = torch.where(is_same, states[ahead:], reached[:-ahead])
    return reached - states


def transition_loss(
    moves: torch.Tensor, goals: torch.Tensor, advantages: torch.Tensor
) -> torch.Tensor:
    """The transition policy gradient: -mean(A cos(s_{t+c} - s_t, g_t)), through g alone."""
    return -(advantages * cosine_similarity(moves.detach(), goals, -1)).mean()
