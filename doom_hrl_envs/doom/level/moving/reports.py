"""Asking the engine's watcher for the heights of a map's moving sectors."""

import functools

import numpy as np

from doom_hrl_envs.doom.engine import watcher
from doom_hrl_envs.doom.level.moving.actions import actions_of
from doom_hrl_envs.doom.maps.map_sets import GameMap, data_of
from doom_hrl_envs.doom.maps.mapdata import NO_SIDE

_LINES_TRIED = 6
_DEPTHS = np.array([8, 4, 2, 1, 0.5])


@functools.lru_cache(maxsize=128)
def report_commands(game_map: GameMap, tics: int) -> tuple[str, ...]:
    """The console commands after which each moving sector reports every `tics`."""
    data = data_of(game_map)
    lines, sector_of = data.linedefs, data.sidedefs["sector"].astype(int)
    points = np.column_stack([data.vertexes["x"], data.vertexes["y"]]).astype(float)
    is_inner = lines["back"] != NO_SIDE
    front = sector_of[lines["front"]]
    back = np.where(is_inner, sector_of[lines["back"] * is_inner], -1)
    sides = points[np.column_stack([lines["start"], lines["end"]])]
    commands = []
    for sector in np.unique(actions_of(game_map).targets["sector"]).tolist():
        own = [sides[(front == sector) & (back != sector)]]
        own.append(sides[(back == sector) & (front != sector), ::-1])
        if point := _point_inside(np.concatenate(own)):
            commands.append(watcher.report_command(sector, *point, tics))
    return tuple(commands)


def _point_inside(sides: np.ndarray) -> tuple[int, int] | None:
    """Whole coordinates, well inside an outline that has its inside on the right. None if thin."""
    starts, spans = sides[:, 0], sides[:, 1] - sides[:, 0]
    lengths = np.hypot(*spans.T).clip(1e-6)
    longest = np.argsort(-lengths)[:_LINES_TRIED]
    inward = (spans[:, ::-1] * (1, -1) / lengths[:, None])[longest]
    middles = (starts + spans / 2)[longest]
    points = (middles + _DEPTHS[:, None, None] * inward).reshape(-1, 2).round()
    offsets = points[:, None] - starts
    along = ((offsets * spans).sum(axis=2) / lengths**2).clip(0, 1)
    clearance = np.linalg.norm(offsets - along[..., None] * spans, axis=2).min(axis=1, initial=99)
    is_level = (offsets[..., 1] < 0) != (offsets[..., 1] < spans[:, 1])
    is_left = (offsets[..., 0] * spans[:, 1] - offsets[..., 1] * spans[:, 0]) * spans[:, 1] < 0
    clearance *= (is_level & is_left).sum(axis=1) % 2
    if not clearance.any():
        return None
    x, y = points[clearance.argmax()].astype(int).tolist()
    return x, y
