"""All that a player can set off on a map, and what each would do to the sectors' heights."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from doom_hrl_envs.core.compiled import inner, kernel
from doom_hrl_envs.doom.maps import specials, things, unlocks
from doom_hrl_envs.doom.maps.bosses import boss_rules
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.mapdata import NO_SIDE, MapData
from doom_hrl_envs.doom.maps.specials import Special

# The columns of `heights`: the lowest and highest that a sector's floor gets, and its ceiling.
LOW, HIGH, TOP = range(3)
_DESTINATION, _ENDS_MAP = 14, 11
_DOOR_LIP = 4
# `first` and `last` bound its targets. `line` is -1 for a key, bosses or a sector; `thing` is then
# their type. (x, y) is a key's place or a teleporter's destination, and `sector` the key's or the
# one to enter. Actions of one `group` do the same. It `is_local` if its line borders a target.
ACTION = np.dtype(
    [(name, "i4") for name in ("trigger", "repeats", "effect")]
    + [("speed", "f4")]
    + [(name, "i4") for name in ("amount", "keys", "wait", "first", "last", "line", "tag")]
    + [(name, "i4") for name in ("thing", "x", "y", "sector", "group", "is_local")]
)
# `floor` is where stairs or a donut take it.
TARGET = np.dtype([("sector", "i4"), ("floor", "f4")])


class Actions(NamedTuple):
    rows: np.ndarray
    targets: np.ndarray
    # Sector s borders neighbours[neighbour_starts[s]:neighbour_starts[s + 1]].
    neighbour_starts: np.ndarray
    neighbours: np.ndarray

    def sectors_of(self, number: int) -> np.ndarray:
        return self.targets["sector"][self.span(number)]

    def span(self, number: int) -> slice:
        return slice(self.rows["first"][number], self.rows["last"][number])


def first_heights(data: MapData) -> np.ndarray:
    columns = [data.sectors[name] for name in ("floor", "floor", "ceiling")]
    return np.column_stack(columns).astype(np.float32)


@functools.lru_cache(maxsize=128)
def actions_of(game_map: GameMap) -> Actions:
    """Found without a grid, so the teleporters that go by a sector are left out."""
    return find_actions(game_map, lambda x, y: -1)


def find_actions(game_map: GameMap, sector_at: Any) -> Actions:
    """`sector_at(x, y)` gives -1 outside the map."""
    data = data_of(game_map)
    lines, sector_of = data.linedefs, data.sidedefs["sector"].astype(np.int32)
    is_inner = lines["back"] != NO_SIDE
    front = sector_of[lines["front"]]
    back = np.where(is_inner, sector_of[lines["back"] * is_inner], -1)
    pairs = np.column_stack([front, back])[is_inner & (front != back)]
    both = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    starts = np.searchsorted(both[:, 0], np.arange(len(data.sectors) + 1))
    placed, rows, targets = things.present(data.things), [], list[tuple[int, float]]()
    groups: dict[Any, int] = {}

    def add(special: Special, moved: list, line: int = -1, tag: int = 0, *place: int) -> None:
        thing, x, y, sector = place or (0, 0, 0, -1)
        group = groups.setdefault((special, *moved), len(groups))
        is_local = line >= 0 and any(one in (front[line], back[line]) for one, _ in moved)
        span = (len(targets), len(targets) + len(moved))
        rows.append((*special, *span, line, tag, thing, x, y, sector, group, is_local))
        targets.extend(moved)

    def tagged(tag: int) -> list[int]:
        return np.flatnonzero(data.sectors["tag"] == tag).tolist() if tag else []

    for line in np.flatnonzero(lines["special"]).tolist():
        special, tag = data.special(int(lines["special"][line])), int(lines["tag"][line])
        if special is None or special.effect == specials.NOTHING:
            continue
        # The engine takes a switch with no tag for one that works the sector behind it.
        is_manual = special.trigger == specials.MANUAL or not tag
        chosen = [int(back[line])] * int(back[line] >= 0) if is_manual else tagged(tag)
        if special.effect == specials.EXIT:
            add(special, [], line)
        elif special.effect == specials.TELEPORT:
            for x, y in _destinations(data, special.amount, tagged(tag), sector_at)[:1]:
                add(special, [], line, tag, 0, x, y, -1)
        elif moved := list(_moved(data, special, chosen, pairs)):
            add(special, moved, line, tag * (not is_manual))
    for x, y, _, kind, _ in placed[np.isin(placed["type"], list(unlocks.KEYS))].tolist():
        special = Special(specials.TAKE, False, specials.KEY, amount=unlocks.KEYS[kind][1])
        add(special, [], -1, 0, kind, x, y, sector_at(x, y))
    for boss, special, tag in boss_rules(game_map):
        if boss in placed["type"]:
            add(special, [(sector, 0) for sector in tagged(tag)], -1, tag, boss, 0, 0, -1)
    for sector in np.flatnonzero(data.sectors["special"] == _ENDS_MAP).tolist():
        add(Special(specials.ENTER, False, specials.EXIT), [], -1, 0, 0, 0, 0, sector)
    return Actions(np.array(rows, ACTION), np.array(targets, TARGET), starts, both[:, 1].copy())


def _destinations(data: MapData, thing_id: int, sectors: list[int], sector_at: Any) -> list:
    is_marker = (data.things["type"] == _DESTINATION) | bool(thing_id)
    is_marker &= things.is_present(data.things) & ((data.thing_ids == thing_id) | (not thing_id))
    places = data.things[is_marker][["x", "y"]].tolist()
    if thing_id and not sectors:
        return places
    found = sorted(((sector_at(*place), place) for place in places), key=lambda pair: pair[0])
    return [place for sector, place in found if sector in sectors]


def _moved(
    data: MapData, special: Special, chosen: list[int], pairs: np.ndarray
) -> Iterator[tuple[int, float]]:
    """`pairs` has the front and back sector of each inner line, in the lines' order."""
    floors, flats, seen = data.sectors["floor"].tolist(), data.sectors["floor_flat"], set()
    for sector in chosen:
        if special.effect == specials.STAIRS:
            # Each step leads on through its first line whose back has the same floor texture.
            height, steps = floors[sector], [sector] * (sector not in seen)
            while steps:
                seen.add(step := steps[0])
                yield step, (height := height + special.amount)
                behind = pairs[pairs[:, 0] == step, 1].tolist()
                steps = [one for one in behind if flats[one] == flats[step] and one not in seen]
        elif special.effect == specials.DONUT:
            for ring in _beside(pairs, sector)[:1]:
                for outer in [one for one in _beside(pairs, ring) if one != sector][:1]:
                    yield from ((sector, floors[outer]), (ring, floors[outer]))
        else:
            yield sector, 0


def _beside(pairs: np.ndarray, sector: int) -> list[int]:
    return (pairs[(pairs == sector).any(axis=1)].sum(axis=1) - sector).tolist()


def after_bosses(game_map: GameMap, data: MapData, bosses: Sequence[int]) -> np.ndarray:
    """The floors and ceilings of `data`, a changed copy of the map, once these bosses are dead."""
    actions, heights, first = (
        actions_of(game_map),
        first_heights(data),
        first_heights(data_of(game_map)),
    )
    results, _ = effects(actions, heights, 0, np.zeros(len(actions.rows), bool))
    for number in np.flatnonzero(np.isin(actions.rows["thing"], bosses)).tolist():
        sectors = actions.sectors_of(number)
        # A start after a subgoal may have moved them already.
        if (heights[sectors] == first[sectors]).all():
            heights[sectors] = results[actions.span(number)]
    return heights[:, HIGH:]


@kernel
def effects(
    actions: Actions, heights: np.ndarray, keys: int, is_used: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each target's heights after its action, and whether each action would now do anything."""
    results = np.empty((len(actions.targets), 3), np.float32)
    is_live = np.zeros(len(actions.rows), np.bool_)
    for number, action in enumerate(actions.rows):
        does = action.effect == specials.EXIT or action.effect == specials.TELEPORT
        does |= action.effect == specials.KEY and not keys & action.amount
        for index in range(action.first, action.last):
            target = actions.targets[index]
            after = _heights_after(actions, action, target, heights)
            for column in range(3):
                results[index, column] = after[column]
                does |= after[column] != heights[target.sector, column]
        is_live[number] = does and not is_used[number] and not action["keys"] & ~keys
    return results, is_live


@inner
def _heights_after(
    actions: Actions, action: Any, target: Any, heights: np.ndarray
) -> tuple[float, float, float]:
    sector, effect = target.sector, action.effect
    low, high = heights[sector, LOW] + 0.0, heights[sector, HIGH] + 0.0
    top = heights[sector, TOP] + 0.0
    first, last = actions.neighbour_starts[sector], actions.neighbour_starts[sector + 1]
    # A sector that is still moving takes no other action.
    if first == last or low < high or effect == specials.CRUSHER:
        return low, high, top
    lowest, highest, next_up, lowest_top, highest_top = low, -np.inf, np.inf, np.inf, -np.inf
    for index in range(first, last):
        other = actions.neighbours[index]
        floor, ceiling = heights[other, HIGH], heights[other, TOP]
        lowest, highest = min(lowest, floor), max(highest, floor)
        next_up = min(next_up, floor) if floor > high else next_up
        lowest_top, highest_top = min(lowest_top, ceiling), max(highest_top, ceiling)
    if effect == specials.LIFT:
        low = min(lowest + action.amount, low)
    elif effect == specials.SHUTTLE:
        low, high = min(lowest + action.amount, low), max(high, highest)
    elif effect in (specials.DOOR, specials.OPEN):
        top = max(top, lowest_top - _DOOR_LIP)
    elif effect in (specials.CLOSE, specials.CEILING_TO_FLOOR):
        top = min(top, high + action.amount)
    elif effect == specials.CEILING_TO_HIGHEST:
        top = max(highest_top, high)
    elif effect == specials.CEILING_BY:
        top = max(top + action.amount, high)
    else:
        if effect == specials.FLOOR_TO_LOWEST:
            high = lowest
        elif effect == specials.FLOOR_TO_HIGHEST:
            high = highest + action.amount * (highest != high)
        elif effect == specials.FLOOR_TO_NEXT:
            high = next_up if next_up < np.inf else high
        elif effect == specials.FLOOR_TO_CEILING:
            high = min(lowest_top, top) + action.amount
        else:
            high = high + action.amount if effect == specials.FLOOR_BY else target.floor + 0.0
        low = high = min(high, top)
    return low, high, top
