"""The parts of a map that the senses look for: edges that stop a walk, and telling wall faces."""

import numpy as np

from doom_hrl_envs.doom.level import structure
from doom_hrl_envs.doom.level.arrays import EDGE, FACE, HAZARD, WALL
from doom_hrl_envs.doom.level.geometry import Geometry
from doom_hrl_envs.doom.level.grid import CELL
from doom_hrl_envs.doom.maps import things
from doom_hrl_envs.signals import layout

_SIGN_TEXTURE = b"EXITSIGN"
_SIGNED_WALL, _WALL_WIDTH = b"EXITSTON", 64
_PAINT_LEFT, _PAINT_TOP, _PAINT_WIDTH, _PAINT_HEIGHT = 16, 22, 32, 16
_MIN_SIGN_WIDTH = 16.0
_SWITCH_HEIGHT = 72.0
_NEIGHBOURHOOD_CELLS = 8


def find_edges(geometry: Geometry, lines: np.ndarray) -> np.ndarray:
    edges, is_edge = edges_of(both_sides(lines), geometry.structure.sectors)
    edges = merged(edges[is_edge])
    return as_columns(edges[_near_the_walk(geometry, edges)])


def as_columns(edges: np.ndarray) -> np.ndarray:
    return np.concatenate([edges[name] for name in EDGE.names or ()], dtype=np.float32)


def edges_of(sides: np.ndarray, sectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An edge for each side of a line, and whether it is one that stops a walk."""
    here, beyond = sectors[sides["front"]], sectors[sides["back"]]
    headroom = np.minimum(here["ceiling"], beyond["ceiling"]) - np.maximum(
        here["floor"], beyond["floor"]
    )
    is_wall = sides["impassable"] | (beyond["floor"] - here["floor"] > structure.MAX_STEP)
    is_wall |= headroom < things.PLAYER_HEIGHT
    is_door, is_hazard = beyond["door"] >= 0, beyond["damage"] > here["damage"]
    edges = np.zeros(len(sides), EDGE)
    for name in ("x1", "y1", "x2", "y2"):
        edges[name] = sides[name]
    edges["what"] = np.select([is_wall, is_door], [WALL, beyond["door"]], HAZARD)
    can_be_faced = here["ceiling"] - here["floor"] >= things.PLAYER_HEIGHT
    return edges, (is_wall | is_door | is_hazard) & can_be_faced


def find_faces(geometry: Geometry) -> np.ndarray:
    lines, sectors = geometry.structure.lines, geometry.structure.sectors
    faces = []
    for line, linedef in zip(lines, geometry.data.linedefs, strict=True):
        x1, y1, x2, y2, front, back, kind = line.item()[:7]
        floor, ceiling = sectors[front].item()[:2]
        if (x1, y1) == (x2, y2):
            continue
        if kind in (structure.DOOR, structure.EXIT_SWITCH, structure.LEVER):
            faces.append(tool_face(line, sectors, sectors["ceiling"][back] + 4))
        if np.hypot(x2 - x1, y2 - y1) >= _MIN_SIGN_WIDTH:
            sidedefs = geometry.data.sidedefs
            for heights in _sign_heights(sidedefs[linedef["front"]], sectors, front, back):
                faces.append((x1, y1, x2, y2, *heights, layout.SIGN, -1))
            if back < 0 and sidedefs[linedef["front"]]["middle"].upper() == _SIGNED_WALL:
                faces += _painted_signs(line, sidedefs[linedef["front"]], floor, ceiling)
            if back >= 0:
                for heights in _sign_heights(sidedefs[linedef["back"]], sectors, back, front):
                    faces.append((x2, y2, x1, y1, *heights, layout.SIGN, -1))
    return np.array(faces, FACE)


def tool_face(line: np.void, sectors: np.ndarray, lintel: float) -> tuple:
    """The face of a switch, or of a door that reaches up to `lintel`."""
    x1, y1, x2, y2, front, back, kind = line.item()[:7]
    floor, ceiling = sectors[front].item()[:2]
    if kind == structure.DOOR:
        return x1, y1, x2, y2, floor, min(ceiling, lintel), layout.DOOR, line["door"]
    is_pedestal = back >= 0 and sectors["floor"][back] > floor
    top = min(sectors["floor"][back] if is_pedestal else ceiling, floor + _SWITCH_HEIGHT)
    return x1, y1, x2, y2, floor, top, layout.SWITCH, line["door"]


def _painted_signs(line: np.void, sidedef: np.void, floor: float, ceiling: float) -> list[tuple]:
    """The signs that are part of a wall's texture, which hangs from the ceiling and repeats."""
    x1, y1, x2, y2 = line.item()[:4]
    length = float(np.hypot(x2 - x1, y2 - y1))
    top = ceiling + int(sidedef["y_offset"]) - _PAINT_TOP
    bottom, top = max(top - _PAINT_HEIGHT, floor), min(top, ceiling)
    first = (_PAINT_LEFT - int(sidedef["x_offset"])) % _WALL_WIDTH - _WALL_WIDTH
    signs = []
    for start in range(first, int(length), _WALL_WIDTH):
        a, b = max(start, 0) / length, min(start + _PAINT_WIDTH, length) / length
        if (b - a) * length >= _MIN_SIGN_WIDTH and top > bottom:
            ends = (x1 + a * (x2 - x1), y1 + a * (y2 - y1), x1 + b * (x2 - x1), y1 + b * (y2 - y1))
            signs.append((*ends, bottom, top, layout.SIGN, -1))
    return signs


def _sign_heights(
    sidedef: np.void, sectors: np.ndarray, near: int, far: int
) -> list[tuple[float, float]]:
    here, beyond = sectors[near], sectors[far]
    parts = {"middle": (here["floor"], here["ceiling"])}
    if far >= 0:
        parts = {
            "lower": (here["floor"], min(beyond["floor"], here["ceiling"])),
            "upper": (max(beyond["ceiling"], here["floor"]), here["ceiling"]),
        }
    return [
        (bottom, top)
        for part, (bottom, top) in parts.items()
        if sidedef[part].upper() == _SIGN_TEXTURE and top > bottom
    ]


def both_sides(lines: np.ndarray) -> np.ndarray:
    backs = lines[(lines["back"] >= 0) & (lines["back"] != lines["front"])]
    flipped = backs.copy()
    for first, second in (("x1", "x2"), ("y1", "y2"), ("front", "back")):
        flipped[first], flipped[second] = backs[second], backs[first]
    return np.concatenate([lines, flipped])


def merged(edges: np.ndarray) -> np.ndarray:
    """Runs of edges along one straight line as single edges, since every edge costs time."""
    ends: dict[tuple[float, ...], tuple[float, float]] = {}
    for x1, y1, x2, y2, what in edges.tolist():
        if divisor := int(np.gcd(int(x2 - x1), int(y2 - y1))):
            ends[x1, y1, (x2 - x1) / divisor, (y2 - y1) / divisor, what] = (x2, y2)
    continuations = {(*end, *key[2:]) for key, end in ends.items()}
    runs = []
    for key, end in ends.items():
        if key not in continuations:
            while (*end, *key[2:]) in ends:
                end = ends[(*end, *key[2:])]
            runs.append((*key[:2], *end, key[4]))
    return np.array(runs, EDGE)


def _near_the_walk(geometry: Geometry, edges: np.ndarray) -> np.ndarray:
    """Which edges lie near where the player can go. With no known route, that may be anywhere."""
    if (
        np.isinf(geometry.route_length)
        or geometry.has_movers
        or geometry.structure.unmodelled_specials
    ):
        return np.ones(len(edges), bool)
    total = np.pad(geometry.reachable.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    spans = []
    for axis, origin, count in zip("yx", (geometry.y0, geometry.x0), total.shape, strict=True):
        cells = (np.sort([edges[axis + "1"], edges[axis + "2"]], axis=0) - origin) // CELL
        cells += np.array([[-_NEIGHBOURHOOD_CELLS], [_NEIGHBOURHOOD_CELLS + 1]])
        spans.append(cells.astype(int).clip(0, count - 1))
    (bottom, top), (left, right) = spans
    return total[top, right] - total[bottom, right] - total[top, left] + total[bottom, left] > 0
