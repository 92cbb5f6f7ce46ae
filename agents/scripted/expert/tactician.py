"""Choosing among the tactics, with more trials for close rivals."""

import numpy as np

from doom_hrl_envs.agents.scripted.expert import planner
from doom_hrl_envs.agents.scripted.expert.belief import Belief
from doom_hrl_envs.agents.scripted.expert.routes import Route
from doom_hrl_envs.core.actions import DOOM_ACTIONS

TICS_BETWEEN_PLANS = 8
CLOSE = 400.0
# In units of route. It keeps the luck of the trials from changing the tactic at every plan.
_LOYALTY = 120.0
# In each round: the trials of every remaining tactic, and how many tactics go on to the next.
_ROUNDS = ((3, 5), (5, 3), (8, 1))


def best_tactic(
    belief: Belief,
    route: Route,
    count: int,
    haste: float,
    current: int,
    tics: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """The best of the first `count` tactics, and its value. A step lasts `tics`."""
    totals, tried, numbers, scratch = np.zeros(count), 0, np.arange(count), DOOM_ACTIONS.press()
    for trials, kept in _ROUNDS:
        seeds = rng.integers(2**63, size=trials, dtype=np.uint64)
        planner.try_tactics(
            belief.worlds, belief.level, route, tics, haste, numbers, seeds, scratch, totals
        )
        tried += trials
        values = totals / tried + _LOYALTY * (np.arange(count) == current)
        numbers = numbers[np.argsort(-values[numbers], kind="stable")[:kept]]
        if belief.nearest_monsters()[1] > 1.5 * CLOSE:
            break
    return int(numbers[0]), values[numbers[0]]
