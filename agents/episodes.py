"""Playing a list of episodes with a batched agent."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.batching import unbatch


class Plan(NamedTuple):
    """An episode's seed, for both env and agent, and its reset options."""

    seed: int
    options: dict[str, Any]


def episode_seed(seed: int, *place: int) -> int:
    """A seed of its own for each place in a protocol, such as (map, repeat)."""
    return int(np.random.SeedSequence([seed, *place]).generate_state(1)[0])


def plan_maps(count: int, repeats: int, seed: int) -> list[Plan]:
    """`repeats` episodes on each of `count` maps. More repeats leave the earlier ones unchanged."""
    return [
        Plan(episode_seed(seed, index, repeat), {"map": index})
        for index in range(count)
        for repeat in range(repeats)
    ]


def run_episodes(
    agent: Agent, envs: VectorEnv, plans: Sequence[Plan]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each plan's index and last `info` as its episode ends.

    `envs` must have autoreset disabled, and be what `agent.attach` returned.
    """
    playing = np.zeros(envs.num_envs, int)
    is_busy = np.zeros(envs.num_envs, bool)
    started = 0
    while started < len(plans) or is_busy.any():
        if started < len(plans) and not is_busy.all():
            free = np.flatnonzero(~is_busy)[: len(plans) - started]
            playing[free] = started + np.arange(len(free))
            # The first reset must start every env; those left over repeat plan 0, unscored.
            mask = np.isin(np.arange(envs.num_envs), free) | (started == 0)
            is_busy[free] = True
            started += len(free)
            chosen = [plans[index] for index in playing]
            options = {key: [plan.options[key] for plan in chosen] for key in plans[0].options}
            seeds: Any = [plan.seed for plan in chosen]
            observations, infos = envs.reset(seed=seeds, options=options | {"reset_mask": mask})
            for slot in np.flatnonzero(mask):
                agent.begin(int(slot), seeds[slot])
        observations, _, terminated, truncated, infos = envs.step(agent.act(observations, infos))
        for slot in np.flatnonzero((terminated | truncated) & is_busy):
            is_busy[slot] = False
            yield int(playing[slot]), unbatch(infos, int(slot))
