"""The table of built-in agents."""

from pathlib import Path
from typing import Any, NamedTuple


class Shipped(NamedTuple):
    """`factory` is "module:name" in this package. The rest says how it trained, for reports."""

    factory: str
    arguments: tuple[Any, ...] = ()
    track: str = "scripted"
    steps: int | None = None
    maps: int | None = None


# Their arguments are a file in `weights/` with the source of awareness and any other manager, and
# an opponent's name.
_DOOM, _MOBA = "exported:shipped_agent", "policies.moba:MobaAgent"
_ON_THE_LADDER = ("sketch", 144_007_168, 4100)
SHIPPED = {
    "random": Shipped("scripted.simple:RandomAgent"),
    "rule": Shipped("scripted.simple:RuleAgent"),
    "expert": Shipped("scripted.expert.agent:ExpertAgent"),
    "ppo-oracle": Shipped(_DOOM, ("ppo-oracle", "engine"), "sketch", 128_000_000, 980),
    "starnet": Shipped(_DOOM, ("starnet", "learned"), "sketch", 293_500_000, 980),
    "starnet-oracle": Shipped(_DOOM, ("starnet", "engine"), "sketch", 293_500_000, 980),
    "starnet-v1": Shipped(_DOOM, ("starnet-v1", "learned-v1"), "sketch", 144_000_000, 980),
    "starnet-v1-oracle": Shipped(_DOOM, ("starnet-v1", "engine"), "sketch", 144_000_000, 980),
    # These count the steps and maps of ppo-oracle, from whose weights they started.
    "starnet-memory-oracle": Shipped(_DOOM, ("starnet-memory-oracle",), *_ON_THE_LADDER),
    "starnet-memory": Shipped(_DOOM, ("starnet-memory-oracle", "learned"), *_ON_THE_LADDER),
    "frontier": Shipped(_DOOM, ("starnet-memory-oracle", "learned", "scripted"), *_ON_THE_LADDER),
    "frontier-oracle": Shipped(
        _DOOM, ("starnet-memory-oracle", "engine", "scripted"), *_ON_THE_LADDER
    ),
    "ppo-memory-oracle": Shipped(_DOOM, ("ppo-memory-oracle",), *_ON_THE_LADDER),
    "sol-oracle": Shipped(_DOOM, ("sol-oracle",), *_ON_THE_LADDER),
    "doomnet": Shipped(_DOOM, ("doomnet",), "sketch", 16_600_000, 100),
    "doomnet-oracle": Shipped(_DOOM, ("doomnet-oracle",), "sketch", 15_000_000, 100),
    "feudal": Shipped(_DOOM, ("feudal",), "sketch", 8_000_000, 100),
    "easy": Shipped(_MOBA, ("easy",)),
    "normal": Shipped(_MOBA, ("normal",)),
    "hard": Shipped(_MOBA, ("hard",)),
    "ppg": Shipped(_MOBA, ("ppg",), "shaped", 36_000_000),
    "baseline-1": Shipped(_MOBA, ("baseline-1",), "shaped", 6_000_000),
    "baseline-2": Shipped(_MOBA, ("baseline-2",), "shaped", 12_000_000),
    "baseline-3": Shipped(_MOBA, ("baseline-3",), "shaped", 18_000_000),
    "starnet-moba": Shipped(_MOBA, ("starnet-moba",), "shaped", 6_000_000),
    # It counts the steps of ppg, from whose weights it started.
    "champion": Shipped(_MOBA, ("champion",), "shaped", 67_000_000),
    # Likewise those of its teacher.
    "ppg-multitask": Shipped(_MOBA, ("ppg-multitask",), "shaped", 48_000_000),
}


def is_shipped(init: str) -> bool:
    """Whether a run's `init` names a built-in agent. A file or folder of that name comes first."""
    return init in SHIPPED and not Path(init).exists()
