"""The protocols. A released one never changes; a change gets a new version in its name."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from doom_hrl_envs import checks
from doom_hrl_envs.agents.episodes import Plan, episode_seed, plan_maps
from doom_hrl_envs.benchmarks.moba.evaluation import SLOTS, match_options
from doom_hrl_envs.doom.maps import shipped_maps
from doom_hrl_envs.moba.catalog import HEROES
from doom_hrl_envs.registration import ENVS, MOBA_ID, QUEST_ID

_SEED = 0
# By track, the most steps that an agent may have trained for.
DOOM_BUDGETS = {"sparse": 10_000_000, "shaped": 10_000_000, "sketch": 200_000_000}
MOBA_BUDGETS = {"sparse": 100_000_000, "shaped": 100_000_000}


class Job(NamedTuple):
    """Episodes that are played side by side. `labels` name each one in the result."""

    env: str
    arguments: Mapping[str, Any]
    plans: tuple[Plan, ...]
    labels: tuple[dict[str, Any], ...]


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
        return QUEST_ID in self.envs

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
        pairings = list(itertools.product(HEROES, HEROES))
        for opponent, lap in itertools.product(self.opponents, range(self.laps)):
            numbers = range(lap * SLOTS, (lap + 1) * SLOTS)
            plans = tuple(Plan(episode_seed(_SEED, n), match_options(n, pairings)) for n in numbers)
            common = {"split": "test", "group": opponent}
            labels = tuple(common | plan.options | {"seed": plan.seed} for plan in plans)
            yield Job(MOBA_ID, {"opponent": opponent}, plans, labels)


Protocol = DoomProtocol | MobaProtocol
_LEVELS = tuple(f"StarDoom-Level{n}-v0" for n in range(1, 6))
_NAVIGATION, _COMPETITION = ("StarDoom-Navigation-v0",), ("StarDoom-Competition-v0",)
_ALL: tuple[Protocol, ...] = (
    DoomProtocol("doom-v1", _LEVELS, 3, 1),
    DoomProtocol("doom-quick-v1", _LEVELS, 1, 0, maps_per_split=2, time_limit=60.0),
    DoomProtocol("navigation-v1", _NAVIGATION, 3, 0),
    DoomProtocol("navigation-quick-v1", _NAVIGATION, 1, 0, maps_per_split=10, time_limit=60.0),
    DoomProtocol("competition-v1", _COMPETITION, 2, 0),
    DoomProtocol("competition-quick-v1", _COMPETITION, 1, 0, maps_per_split=4, time_limit=60.0),
    DoomProtocol("quest-v1", (QUEST_ID,), 3, 0, time_limit=600.0),
    DoomProtocol("quest-quick-v1", (QUEST_ID,), 1, 0, maps_per_split=4, time_limit=120.0),
    MobaProtocol("moba-v1", ("easy", "normal", "hard", "baseline-3", "ppg"), 4),
    MobaProtocol("moba-quick-v1", ("easy", "normal", "hard"), 1),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}


def find_protocol(name: str, quick: bool = False) -> Protocol:
    """A name without a version means version 1, for good: a script must not change its meaning."""
    family, _, version = name.strip().lower().partition("-v")
    family += "-quick" if quick and not family.endswith("-quick") else ""
    return PROTOCOLS[checks.one_of("the protocol", f"{family}-v{version or 1}", PROTOCOLS)]
