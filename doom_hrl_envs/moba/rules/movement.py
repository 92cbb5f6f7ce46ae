"""Units first choose a velocity and then all move at once, so that no side moves first."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.lane import HALF_LENGTH, length
from doom_hrl_envs.moba.state import TICK, Team, Unit


@rule
def distance(a: Unit, b: Unit) -> float:
    return length(a.x - b.x, a.y - b.y)


@rule
def within(a: Unit, b: Unit, metres: float) -> bool:
    return (a.x - b.x) ** 2 + (a.y - b.y) ** 2 <= metres * metres


@rule
def in_reach(attacker: Unit, target: Unit) -> bool:
    return within(attacker, target, attacker.reach + target.radius)


@rule
def walk(unit: Unit, dx: float, dy: float) -> None:
    """Head along (dx, dy) at full speed, less any slow."""
    norm = length(dx, dy)
    if norm > 0:
        pace = unit.speed * (1 - unit.slow) / norm
        unit.vx, unit.vy = dx * pace, dy * pace


@rule
def halt_units(team: Team) -> None:
    for slot in range(team.slots_used):
        unit = team.units[slot]
        unit.vx = unit.vy = 0.0
        unit.fired = False


@rule
def move_units(team: Team, half_width: float) -> None:
    for slot in range(team.slots_used):
        unit = team.units[slot]
        x, y = unit.x + unit.vx * TICK, unit.y + unit.vy * TICK
        if abs(x) > HALF_LENGTH or abs(y) > half_width:
            x, y = min(max(x, -HALF_LENGTH), HALF_LENGTH), min(max(y, -half_width), half_width)
            unit.vx, unit.vy = (x - unit.x) / TICK, (y - unit.y) / TICK
        unit.x, unit.y = x, y
