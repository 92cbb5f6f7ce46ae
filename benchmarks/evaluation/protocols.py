"""The protocols. A released one never changes; a change gets a new version in its name."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from doom_hrl_envs.agents.evaluation.episodes import Episode, Job, plan_maps
from doom_hrl_envs.agents.evaluation.jobs import MATCH_SLOTS, match_job
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import ENVS, MOBA_ID, MOBA_V1_ID
from doom_hrl_envs.core.tiers import ALL_TIERS, FREEDOOM, LADDER, PAPER_IDS, QUEST_IDS, TIERS, Tier
from doom_hrl_envs.doom.maps.map_sets import shipped_maps
from doom_hrl_envs.moba.catalog import ALL_HEROES, HEROES

# By split. The MOBA has no maps, so its validation matches differ by their seeds.
_SEED, _MATCH_SEEDS = 0, {"test": 0, "validation": 1}
# By track, the most steps that an agent may have trained for.
DOOM_BUDGETS = {
    "sparse": 10_000_000,
    "shaped": 10_000_000,
    "sketch-sparse": 200_000_000,
    "sketch": 200_000_000,
}
MOBA_BUDGETS = {"sparse": 100_000_000, "shaped": 100_000_000}


@dataclass(frozen=True)
class DoomProtocol:
    """`repeats` episodes on each map of `split`, and `train_repeats` on each training map.

    AMAT counts a failure as `time_limit`. `rungs` gives each env repeats and a limit of its own,
    where None leaves each map's.
    """

    name: str
    envs: tuple[str, ...]
    repeats: int
    train_repeats: int
    maps_per_split: int | None = None
    time_limit: float = 300.0
    rungs: tuple[tuple[int, float | None], ...] = ()
    split: str = "test"
    game, budgets = "doom", DOOM_BUDGETS

    @property
    def has_subgoals(self) -> bool:
        return any(env in QUEST_IDS for env in self.envs)

    def jobs(self) -> Iterator[Job]:
        """One episode each, so that no agent's result can depend on a batch."""
        scored = self.rungs or [(self.repeats, self.time_limit)] * len(self.envs)
        trained = [(self.train_repeats, limit) for _, limit in scored if self.train_repeats]
        for split, rules in ((self.split, scored), ("train", trained)):
            for env, (repeats, limit) in zip(self.envs, rules, strict=False):
                level = ENVS[env][1]["level"]
                maps = shipped_maps(level, split)[: self.maps_per_split]
                arguments = {"split": split, "skill": 3, "time_limit": limit}
                for plan in plan_maps(len(maps), repeats, _SEED):
                    game_map = maps[plan.options["map"]]
                    label = {"split": split, "group": level, "map": game_map.name}
                    label |= {"sha256": game_map.sha256}
                    yield Job(env, arguments, (plan,), (label | {"seed": plan.seed},))


@dataclass(frozen=True)
class MobaProtocol:
    """`laps` of 32 matches against each opponent, over the pairings of `heroes` and both sides."""

    name: str
    opponents: tuple[str, ...]
    laps: int
    split: str = "test"
    heroes: tuple[str, ...] = HEROES
    env: str = MOBA_ID
    game, budgets = "moba", MOBA_BUDGETS
    has_subgoals = False

    def jobs(self) -> Iterator[Job]:
        """One lap each: the batch is fixed, as it can change a network's last bits."""
        for opponent, lap in itertools.product(self.opponents, range(self.laps)):
            numbers = range(lap * MATCH_SLOTS, (lap + 1) * MATCH_SLOTS)
            seed = _MATCH_SEEDS[self.split]
            job = match_job(opponent, numbers, seed, self.heroes, self.heroes, env=self.env)
            common = {"split": self.split, "group": opponent}
            yield job._replace(labels=[common | label for label in job.labels])


Protocol = DoomProtocol | MobaProtocol


def _protocols_of(tier: Tier) -> tuple[Protocol, Protocol]:
    envs = (tier.env_id,)
    return (
        DoomProtocol(f"{tier.name}-v1", envs, tier.repeats, 0, time_limit=tier.time_limit),
        DoomProtocol(f"{tier.name}-quick-v1", envs, 1, 0, *tier.quick),
    )


_LADDER_IDS = tuple(TIERS[name].env_id for name in LADDER)
_RUNGS = ((1, 120.0), (1, 240.0), (1, 420.0), (5, 600.0))
_ALL: tuple[Protocol, ...] = (
    DoomProtocol("doom-v1", PAPER_IDS, 3, 1),
    DoomProtocol("doom-quick-v1", PAPER_IDS, 1, 0, maps_per_split=2, time_limit=60.0),
    *(
        one
        for tier in TIERS.values()
        if tier.env_id not in PAPER_IDS
        for one in _protocols_of(tier)
    ),
    DoomProtocol("ladder-v1", _LADDER_IDS, 1, 0, time_limit=600.0, rungs=_RUNGS),
    DoomProtocol("ladder-quick-v1", _LADDER_IDS, 1, 0, maps_per_split=4, time_limit=120.0),
    DoomProtocol("freedoom-v1", (FREEDOOM.env_id,), 1, 0, time_limit=1800.0, rungs=((1, None),)),
    DoomProtocol("freedoom-quick-v1", (FREEDOOM.env_id,), 1, 0, maps_per_split=4, time_limit=120.0),
    MobaProtocol("moba-v1", ("easy", "normal", "hard", "baseline-3", "ppg"), 4),
    MobaProtocol("moba-quick-v1", ("easy", "normal", "hard"), 1),
    MobaProtocol("moba-heroes-v1", ("hard",), 25, heroes=ALL_HEROES[:10]),
    MobaProtocol("moba-heroes-quick-v1", ("hard",), 4, heroes=ALL_HEROES[:10]),
    MobaProtocol("moba-v2", ("normal", "hard", "ppg-multitask", "champion"), 4, env=MOBA_V1_ID),
    MobaProtocol("moba-quick-v2", ("easy", "normal", "hard"), 1, env=MOBA_V1_ID),
    MobaProtocol("moba-heroes-v2", ("hard",), 25, heroes=ALL_HEROES[:10], env=MOBA_V1_ID),
    MobaProtocol("moba-heroes-quick-v2", ("hard",), 4, heroes=ALL_HEROES[:10], env=MOBA_V1_ID),
)


def _on_validation(protocol: Protocol) -> Iterator[Protocol]:
    """The same rules on the validation maps, if there are any."""
    name = re.sub(r"-v\d+$", r"-validation\g<0>", protocol.name)
    if isinstance(protocol, MobaProtocol):
        yield replace(protocol, name=name, split="validation")
    elif all(ALL_TIERS[ENVS[env][1]["level"]].maps[1] for env in protocol.envs):
        yield replace(protocol, name=name, split="validation", train_repeats=0)


PROTOCOLS = {one.name: one for protocol in _ALL for one in (protocol, *_on_validation(protocol))}


def find_protocol(name: str, quick: bool = False, split: str | None = None) -> Protocol:
    """A name without a version means version 1, for good: a script must not change its meaning."""
    parts = re.fullmatch(r"(.*?)(-quick)?(-validation)?(-v\d+)?", name.strip().lower(), re.S)
    assert parts
    family, trial, validation, version = parts.groups("")
    if split and checks.one_of("the split", split.lower(), _MATCH_SEEDS) == "validation":
        validation = "-validation"
    elif split and validation:
        raise InputError(f"the protocol {name} does not play the test split")
    stem, version = family + ("-quick" if quick else trial), version or "-v1"
    usual = [own for own, protocol in PROTOCOLS.items() if protocol.split == "test"]
    checks.one_of("the protocol", stem + version, usual)
    if stem + validation + version not in PROTOCOLS:
        raise InputError(f"the protocol {stem + version} has no validation maps")
    return PROTOCOLS[stem + validation + version]


def protocol_of(env_id: str | None) -> str:
    """The name of the protocol for an agent that implies this env."""
    own = (name for name, tier in ALL_TIERS.items() if tier.env_id == env_id not in PAPER_IDS)
    return {MOBA_ID: "moba", MOBA_V1_ID: "moba-v2"}.get(env_id or "") or next(own, "doom")


@functools.cache
def labels_of(protocol: Protocol) -> list[Episode]:
    """What names each of its episodes, in their order."""
    return [label for job in protocol.jobs() for label in job.labels]
