"""A level whose sectors follow the heights that the engine reports."""

import functools
from typing import NamedTuple

import numpy as np

from doom_hrl_envs.doom.level import doors, outlines, structure
from doom_hrl_envs.doom.level.arrays import EDGE, FACE, WALL, Level
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.moving.actions import actions_of
from doom_hrl_envs.doom.level.moving.courses import NEVER_DONE
from doom_hrl_envs.doom.maps import specials
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.signals import layout

_ENDS = ["x1", "y1", "x2", "y2"]


class _Fixed(NamedTuple):
    level: Level
    edges: np.ndarray
    moving_sides: np.ndarray
    doors: np.ndarray
    # The sector that shows whether each door is open or each lever thrown, and its first heights.
    shown_by: np.ndarray
    first_heights: np.ndarray
    is_gate: np.ndarray


class LiveLevel:
    """`level` has no doors among its sectors, and is made anew when they move.

    `doors` has a state for each door and switch, and a last one for all that switches move.
    """

    def __init__(self, game_map: GameMap) -> None:
        self._fixed = fixed = _fixed_parts(game_map)
        self.level, self.doors = fixed.level, fixed.doors.copy()
        self._heights: np.ndarray | None = None

    def follow(self, heights: np.ndarray) -> bool:
        """`heights` is a new array whenever a sector has moved. True if one has."""
        if heights is self._heights:
            return False
        fixed, self._heights = self._fixed, heights
        sectors = fixed.level.sectors.copy()
        sectors["floor"], sectors["ceiling"] = heights.T
        edges, is_edge = outlines.edges_of(fixed.moving_sides, sectors)
        is_shut = (edges["what"] == WALL) & ~fixed.moving_sides["impassable"]
        edges["what"][is_shut & fixed.is_gate] = len(self.doors) - 1
        columns = outlines.as_columns(np.concatenate([fixed.edges, edges[is_edge]]))
        self.level = fixed.level._replace(sectors=sectors, edges=columns)
        now, own = heights[fixed.shown_by], self.doors[:-1]
        is_lever = own["needs"] == NEVER_DONE
        own["gap"] = own["travel"] = np.where(is_lever, 0, now[:, 1] - now[:, 0])
        has_moved = np.where(is_lever, (now != fixed.first_heights).any(axis=1), own["gap"] > 0)
        own["phase"] = np.where(has_moved, doors.WAITING, doors.SHUT)
        return True


@functools.lru_cache(maxsize=32)
def _fixed_parts(game_map: GameMap) -> _Fixed:
    level, data, actions = level_of(game_map), data_of(game_map), actions_of(game_map)
    sectors, lines = level.sectors.copy(), level.lines.copy()
    sectors["door"], sectors["needs"], lines["door"] = -1, 0, -1
    sectors["floor"], sectors["ceiling"] = data.sectors["floor"], data.sectors["ceiling"]
    lines["kind"][np.isin(lines["kind"], (structure.DOOR, structure.LEVER))] = structure.PLAIN
    places = {ends: index for index, ends in enumerate(lines[_ENDS].tolist())}
    is_door_face = (level.faces["kind"] != layout.SIGN) & (level.faces["door"] >= 0)
    faces, numbers = level.faces[~is_door_face].tolist(), dict[tuple[int, int], int]()
    is_gate, open_tops = np.zeros(len(sectors), bool), _open_tops(data.sectors, actions)
    for number, action in enumerate(actions.rows):
        moved = actions.sectors_of(number)
        if action["line"] < 0 or not len(moved) or action["effect"] == specials.CRUSHER:
            continue
        ends = data.vertexes[[*data.linedefs[["start", "end"]][action["line"]].item()]].tolist()
        line = lines[places[(*ends[0], *ends[1])]]
        is_door = action["effect"] in (specials.DOOR, specials.OPEN) and line["back"] in moved
        is_pressed = action["trigger"] in (specials.USE, specials.MANUAL)
        is_gate[moved] |= not (is_door and is_pressed)
        if is_pressed and ends[0] != ends[1]:
            key = (line["back"], action["keys"]) if is_door else (moved[0], NEVER_DONE)
            line["kind"] = structure.DOOR if is_door else structure.LEVER
            line["door"] = numbers.setdefault(key, len(numbers))
            faces.append(outlines.tool_face(line, sectors, open_tops[line["back"]]))
    states = np.zeros(len(numbers) + 1, doors.DOOR_STATE)
    states["needs"], states["stays_open"] = [*(needs for _, needs in numbers), NEVER_DONE], True
    sides = outlines.both_sides(lines)
    moves = np.append(np.isin(np.arange(len(sectors)), actions.targets["sector"]), False)
    is_moving = moves[sides["front"]] | moves[sides["back"]]
    edges, is_edge = outlines.edges_of(sides[~is_moving], sectors)
    shown_by = np.array([sector for sector, _ in numbers], int)
    return _Fixed(
        level._replace(lines=lines, sectors=sectors, faces=np.array(faces, FACE)),
        outlines.merged(edges[is_edge]).astype(EDGE),
        sides[is_moving],
        states,
        shown_by,
        np.column_stack([sectors["floor"], sectors["ceiling"]])[shown_by],
        is_gate[sides["back"][is_moving]],
    )


def _open_tops(sectors: np.ndarray, actions: tuple) -> np.ndarray:
    """The lowest ceiling beside each sector."""
    *_, starts, neighbours = actions
    tops = np.full(len(sectors), np.inf)
    owners = np.repeat(np.arange(len(sectors)), np.diff(starts))
    np.minimum.at(tops, owners, sectors["ceiling"][neighbours])
    return tops
