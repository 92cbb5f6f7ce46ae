"""What a boss's death does on a map. The engine ties that to the map's name in its MAPINFO."""

import functools
import re
import zipfile
from typing import NamedTuple

from doom_hrl_envs.doom.maps import specials
from doom_hrl_envs.doom.maps.map_sets import ENGINE_FOLDER, GameMap
from doom_hrl_envs.doom.maps.specials import KILL, Special

_TAG = 666
_BOSSES = {"baronspecial": 3003, "cyberdemonspecial": 16, "spidermastermindspecial": 7}
_EFFECTS = {
    "specialaction_lowerfloor": Special(KILL, False, specials.FLOOR_TO_LOWEST),
    "specialaction_opendoor": Special(KILL, False, specials.OPEN, 8),
    "specialaction_exitlevel": Special(KILL, False, specials.EXIT),
}


class BossRule(NamedTuple):
    """When the last thing of type `boss` dies, `special` acts on the sectors with `tag`."""

    boss: int
    special: Special
    tag: int = _TAG


# The floor rises by its lowest texture's height, which is 64 for most steps.
_PAIR = (
    BossRule(67, _EFFECTS["specialaction_lowerfloor"]),
    BossRule(68, Special(KILL, False, specials.FLOOR_BY, amount=64), _TAG + 1),
)
_ON_ANY_MAP = BossRule(72, Special(KILL, False, specials.OPEN, 2))


def boss_rules(game_map: GameMap) -> tuple[BossRule, ...]:
    """They hold only if the map has such a boss."""
    return (*named_rules(game_map), _ON_ANY_MAP)


def named_rules(game_map: GameMap) -> tuple[BossRule, ...]:
    """Any other map is played under a name of our own."""
    return _engine_rules().get(game_map.marker, ()) if game_map.has_own_resources else ()


@functools.cache
def _engine_rules() -> dict[str, tuple[BossRule, ...]]:
    with zipfile.ZipFile(ENGINE_FOLDER / "vizdoom.pk3") as archive:
        text = b"".join(archive.read(f"mapinfo/doom{n}.txt") for n in (1, 2)).decode("latin-1")
    rules = {}
    for name, body in re.findall(r"^map (\w+)[^{]*\{([^}]*)\}", text, re.M):
        words = body.split()
        rules[name.upper()] = _PAIR * ("map07special" in words) + tuple(
            BossRule(boss, special)
            for word, boss in _BOSSES.items()
            for action, special in _EFFECTS.items()
            if word in words and action in words
        )
    return rules
