"""The table of tiers. A row gives an env id, a generator preset, splits and benchmark protocols."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Layout(NamedTuple):
    """The size of a map from our own generator. `monsters` are those at skill 3."""

    rooms: int
    grid: tuple[int, int]
    keys: int
    switches: int
    monsters: int


@dataclass(frozen=True)
class Tier:
    """A set of generated maps, and the rules by which they are played and scored."""

    name: str
    # Oblige's settings: those of a preset in `doom/data/presets.json`, and any changes to them.
    preset: str
    changes: Mapping[str, str] = field(default_factory=dict)
    # The number of training, validation and test maps.
    maps: tuple[int, int, int] = (20, 10, 20)
    time_limit: float = 300.0
    # Its routes need a key, and its observations have the quest's fields.
    is_quest: bool = False
    restarts_on_death: bool = False
    # Its id's `messages`. A new tier should have none.
    messages: bool = True
    # False spares reading each map, to see whether it needs a new engine for every episode.
    may_have_spectres: bool = True
    # Its protocols: episodes on each test map, and the quick one's maps and time limit.
    repeats: int = 3
    quick: tuple[int, float] = (4, 60.0)
    # With one, its maps are made from their seeds when they are needed, and not by Oblige.
    layout: Layout | None = None

    @property
    def env_id(self) -> str:
        return f"StarDoom-{self.name.title()}-v0"


def _rung(name: str, time_limit: float, layout: Layout) -> Tier:
    return Tier(
        name,
        name,
        maps=(1000, 50, 100),
        time_limit=time_limit,
        is_quest=True,
        messages=False,
        may_have_spectres=False,
        repeats=2,
        quick=(4, 120.0),
        layout=layout,
    )


# The StarNet paper's, which share the protocol `doom`.
PAPER_LEVELS = ("level1", "level2", "level3", "level4", "level5")
# A tier's place gives its maps' seeds, so a new row goes last.
_ROWS = (
    *(Tier(name, name, may_have_spectres=False) for name in PAPER_LEVELS),
    Tier("navigation", "navigation", maps=(20, 10, 50), may_have_spectres=False, quick=(10, 60.0)),
    Tier(
        "competition",
        "competition",
        maps=(0, 0, 10),
        restarts_on_death=True,
        may_have_spectres=False,
        repeats=2,
    ),
    Tier("quest", "quest", time_limit=600.0, is_quest=True, quick=(4, 120.0)),
    _rung("quest1", 120.0, Layout(rooms=5, grid=(3, 3), keys=1, switches=0, monsters=6)),
    _rung("quest2", 240.0, Layout(rooms=9, grid=(4, 3), keys=1, switches=1, monsters=14)),
    _rung("quest3", 420.0, Layout(rooms=15, grid=(5, 4), keys=2, switches=1, monsters=24)),
)
TIERS = {tier.name: tier for tier in _ROWS}
# Not generated, so not a row: the levels that ViZDoom installs, each with its own time limit.
FREEDOOM = Tier(
    "freedoom",
    "",
    maps=(0, 0, 68),
    time_limit=1800.0,
    is_quest=True,
    messages=False,
    repeats=1,
    quick=(4, 120.0),
)
ALL_TIERS = TIERS | {FREEDOOM.name: FREEDOOM}
PAPER_IDS = tuple(TIERS[name].env_id for name in PAPER_LEVELS)
QUEST_IDS = tuple(tier.env_id for tier in ALL_TIERS.values() if tier.is_quest)
# The quests, from the easiest up.
LADDER = ("quest1", "quest2", "quest3", "quest")
