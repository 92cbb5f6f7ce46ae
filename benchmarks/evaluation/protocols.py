"""The protocols. A released one never changes; a change gets a new version in its name."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from doom_hrl_envs.agents.evaluation.episodes import Job, plan_maps
from doom_hrl_envs.agents.evaluation.jobs import MATCH_SLOTS, match_job
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.registration import ENVS
from doom_hrl_envs.core.tiers import PAPER_IDS, QUEST_IDS, TIERS, Tier
from doom_hrl_envs.doom.maps.map_sets import shipped_maps

_SEED = 0
# By track, the most steps that an agent may have trained for.
DOOM_BUDGETS = {"sparse": 10_000_000, "shaped": 10_000_000, "sketch": 200_000_000}
MOBA_BUDGETS = {"sparse": 100_000_000, "shaped": 100_000_000}


@dataclass(frozen=True)
class DoomProtocol:
    """`repeats` episodes on each test map, and `train_repeats` on each training map."""

    name: str
    envs: tuple[str, ...]
    repeats: int
    train_repeats: int
    maps_per_split: int | None = None
    time_limit: float = 300.0
    game, budgets = "doom", DOOM_BUDGETS

    @property
    def has_subgoals(self) -> bool:
        return any(env in QUEST_IDS for env in self.envs)

    def jobs(self) -> Iterator[Job]:
        """One episode each, so that no agent's result can depend on a batch."""
        for split, repeats in (("test", self.repeats), ("train", self.train_repeats)):
            for env in self.envs if repeats else ():
                level = ENVS[env][1]["level"]
                maps = shipped_maps(level, split)[: self.maps_per_split]
                arguments = {"split": split, "skill": 3, "time_limit": self.time_limit}
                for plan in plan_maps(len(maps), repeats, _SEED):
                    game_map = maps[plan.options["map"]]
                    label = {"split": split, "group": level, "map": game_map.name}
                    label |= {"sha256": game_map.sha256}
                    yield Job(env, arguments, (plan,), (label | {"seed": plan.seed},))


@dataclass(frozen=True)
class MobaProtocol:
    """`laps` times all 16 pairings on both sides, against each opponent."""

    name: str
    opponents: tuple[str, ...]
    laps: int
    game, budgets = "moba", MOBA_BUDGETS
    has_subgoals = False

    def jobs(self) -> Iterator[Job]:
        """One lap each: the batch is fixed, as it can change a network's last bits."""
        for opponent, lap in itertools.product(self.opponents, range(self.laps)):
            job = match_job(opponent, range(lap * MATCH_SLOTS, (lap + 1) * MATCH_SLOTS), _SEED)
            common = {"split": "test", "group": opponent}
            yield job._replace(labels=[common | label for label in job.labels])


Protocol = DoomProtocol | MobaProtocol


def _protocols_of(tier: Tier) -> tuple[Protocol, Protocol]:
    envs = (tier.env_id,)
    return (
        DoomProtocol(f"{tier.name}-v1", envs, tier.repeats, 0, time_limit=tier.time_limit),
        DoomProtocol(f"{tier.name}-quick-v1", envs, 1, 0, *tier.quick),
    )


_ALL: tuple[Protocol, ...] = (
    DoomProtocol("doom-v1", PAPER_IDS, 3, 1),
    DoomProtocol("doom-quick-v1", PAPER_IDS, 1, 0, maps_per_split=2, time_limit=60.0),
    *(
        one
        for tier in TIERS.values()
        if tier.env_id not in PAPER_IDS
        for one in _protocols_of(tier)
    ),
    MobaProtocol("moba-v1", ("easy", "normal", "hard", "baseline-3", "ppg"), 4),
    MobaProtocol("moba-quick-v1", ("easy", "normal", "hard"), 1),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}


def find_protocol(name: str, quick: bool = False) -> Protocol:
    """A name without a version means version 1, for good: a script must not change its meaning."""
    family, _, version = name.strip().lower().partition("-v")
    family += "-quick" if quick and not family.endswith("-quick") else ""
    return PROTOCOLS[checks.one_of("the protocol", f"{family}-v{version or 1}", PROTOCOLS)]
