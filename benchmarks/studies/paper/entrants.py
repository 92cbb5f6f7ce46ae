"""Who is compared, how each one trains, and on which tasks it is scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from doom_hrl_envs.agents.policies.heads import DOOM_HEADS
from doom_hrl_envs.agents.training.doom_stages import BOLD_REWARD
from doom_hrl_envs.core.tiers import PAPER_LEVELS

_LEVEL_IDS = tuple(f"StarDoom-{level.title()}-v0" for level in PAPER_LEVELS)
# task -> (the end of its files' names, its envs, its skill)
TASKS = {
    "skill 3": ("", _LEVEL_IDS, 3),
    "skill 1": ("-skill1", _LEVEL_IDS, 1),
    "navigation": ("-navigation", ("StarDoom-Navigation-v0",), 3),
    "competition": ("-competition", ("StarDoom-Competition-v0",), 3),
}
SEEDS = (1, 2, 3)
# All get the baselines' reward. Those have no compass head, so nobody uses one.
RECIPE: dict[str, Any] = {
    "steps": 8_000_000,
    "validate_every": 2_000_000,
    "engine_share": 0,
    "compass_weight": 0,
}
RECIPE |= BOLD_REWARD
STOCK_PPO = "stock-ppo"
_NAVIGATING = ("starnet", "nodepth")
# Conclusions rest on these views, so they get every seed.
_VIEW_SEEDS = dict.fromkeys(("groups", "one_button", "joint"), len(SEEDS))
_SPARSE: dict[str, Any] = {"shaping": False, "pretrain_share": 0.25, "motion_learning_rate": 0.001}


@dataclass(frozen=True)
class Entrant:
    """A row of the tables. With an `algorithm` it is trained here, once for each of its `seeds`.

    Otherwise `player` holds the arguments of `load_player`. `episodes` are per map, by task.
    """

    name: str
    label: str
    reads: str
    episodes: Mapping[str, int]
    place: str = "sketch"
    shaping: str = "path"
    player: tuple[str | None, ...] = ()
    algorithm: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: tuple[int, ...] = ()

    @property
    def trials(self) -> list["Trial"]:
        return [Trial(self, seed) for seed in self.seeds or [None]]


@dataclass(frozen=True)
class Trial:
    """One policy of an entrant."""

    entrant: Entrant
    seed: int | None

    @property
    def name(self) -> str:
        return self.entrant.name + ("" if self.seed is None else f"-{self.seed}")

    def file(self, results: Path, task: str) -> Path:
        folder = results if self.seed is None else results / "paper"
        return folder / f"{self.name}{TASKS[task][0]}.json"

    def missing(self, results: Path) -> list[str]:
        return [task for task in self.entrant.episodes if not self.file(results, task).exists()]


def _each(*episodes: int) -> dict[str, int]:
    return {task: count for task, count in zip(TASKS, episodes, strict=False) if count}


def _trained(name: str, label: str, algorithm: str, seeds: int = 3, **own: Any) -> Entrant:
    return Entrant(
        name,
        label,
        "engine awareness",
        _each(1, 1, int(name in _NAVIGATING)),
        shaping="path" if own.get("shaping", True) else "none",
        algorithm=algorithm,
        settings=RECIPE | own,
        seeds=SEEDS[:seeds],
    )


def _built_in(name: str, reads: str, *episodes: int, **facts: Any) -> Entrant:
    return Entrant(name, f"`{name}`", reads, _each(*episodes), player=(name,), **facts)


def _variant(name: str, label: str, reads: str, episodes: int, *player: str | None) -> Entrant:
    return Entrant(name, label, reads, _each(episodes), player=player)


COMPARED = (
    _trained("doomnet", "DoomNet", "doomnet", observe="awareness"),
    _trained("feudal", "FeUdal", "feudal"),
    _trained("nodepth", "StarNetNoDepth", "starnet", ablation="nodepth"),
    _trained("noexit", "StarNetNoExit", "starnet", ablation="noexit"),
    _trained("starnet", "StarNet", "starnet"),
    _trained("nori", "StarNetNoRI", "starnet", ablation="nori", **_SPARSE),
    _trained("unshaped", "StarNet, unshaped", "starnet", **_SPARSE),
)
VIEWS = tuple(
    _trained(f"ppo-{heads}", f"flat PPO, `{heads}`", "ppo", _VIEW_SEEDS.get(heads, 1), heads=heads)
    for heads in DOOM_HEADS
)
_SCRIPT = {"place": "", "shaping": ""}
SCRIPTED = (
    _built_in("random", "nothing", 1, 1, **_SCRIPT),
    _built_in("rule", "its position", 1, 1, 1, **_SCRIPT),
    _built_in("expert", "the map and the engine", 2, 1, **_SCRIPT),
)
_TAUGHT = {"place": "ViZDoom, taught by `doomnet-oracle`", "shaping": "path and facing"}
SHIPPED = (
    Entrant(
        STOCK_PPO,
        "SB3's stock PPO",
        "pixels",
        _each(1, 1),
        "ViZDoom",
        "none",
        algorithm=STOCK_PPO,
        settings={"steps": 50_000},
        seeds=SEEDS[:1],
    ),
    _built_in("doomnet", "pixels", 2, 1, 1, 1, **_TAUGHT),
    _built_in("starnet", "pixels", 3, 3, 1, 1),
    _variant(
        "ppo-learned", "`ppo-oracle --awareness learned`", "pixels", 1, "ppo-oracle", "learned"
    ),
    _built_in("feudal", "engine awareness", 2, 1),
    _built_in("doomnet-oracle", "engine awareness", 2, 1, 1, 1),
    _built_in("starnet-oracle", "engine awareness", 3, 3, 3, 2),
    _built_in("ppo-oracle", "engine awareness", 5, 2, 1, 2),
)
MANAGERS = tuple(
    _variant(f"starnet-manager-{name}", label, "engine awareness", n, "starnet-oracle", None, name)
    for name, label, n in (
        ("all", "`--manager all`: every available worker is on", 3),
        ("random", "`--manager random`: any available option", 1),
    )
)
TRIALS = {
    trial.name: trial
    for entrant in (*COMPARED, *VIEWS, *SCRIPTED, *SHIPPED, *MANAGERS)
    for trial in entrant.trials
}
