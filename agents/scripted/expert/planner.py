"""Choosing a tactic by trying each one in the sketch, several times, for the next three seconds."""

import math
from typing import Any

import numpy as np

from doom_hrl_envs.agents.scripted.expert.routes import Route, cost_at
from doom_hrl_envs.agents.scripted.expert.tactics import TACTICS, play
from doom_hrl_envs.core.compiled import inner
from doom_hrl_envs.doom.level.arrays import Level
from doom_hrl_envs.signals.rng import roll
from doom_hrl_envs.sketch.rules import run_tic
from doom_hrl_envs.sketch.tables import BODIES, DANGER, PISTOL, WEAPONS
from doom_hrl_envs.sketch.weapons import has_ammo
from doom_hrl_envs.sketch.world import ASLEEP, CHASING, DEATH, EXIT, EXPLODING, RUNNING

HORIZON_TICS = 100
# Outcomes are valued in units of route. The risk of a later death falls by e with each
# _RISK_SCALE points of health.
_DEATH_COST, _RISK_COST, _RISK_SCALE = 70_000.0, 30_000.0, 50.0
_ARMOR_WORTH, _GUN_WORTH = 0.45, 20.0
_THREAT_RANGE, _CROWDING_RANGE = 900.0, 400.0
_LOST = 100_000.0
_RUNNING_SPEED = 8.0
_SUBGOAL_WORTH = 100.0


@inner
def try_tactics(
    worlds: np.ndarray,
    level: Level,
    route: Route,
    tics: int,
    haste: float,
    numbers: np.ndarray,
    seeds: np.ndarray,
    buttons: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add the numbered tactics' outcomes, one per seed, to `values`. `worlds` is (belief, scratch).

    All tactics meet the same seeds, so that luck mostly cancels between them.
    """
    for number in numbers:
        for seed in seeds:
            worlds[1] = worlds[0]
            world = worlds[1]
            world.rng = seed
            for index in range(1, world.body_count):
                body = world.bodies[index]
                if body.state <= CHASING and body.timer > 0:
                    body.strides = roll(world, 8) - 1
                    body.timer += roll(world, 3) - 1
            to_go = _roll_out(world, level, route, number, tics, buttons)
            values[number] -= haste * to_go + _peril(worlds[0], world, to_go)


@inner
def follow(
    worlds: np.ndarray, level: Level, route: Route, number: int, tics: int, buttons: np.ndarray
) -> None:
    """The buttons of a tactic in the belief."""
    exits = route.exits[: 0 if route.cost_after_first else len(route.exits)]
    play(worlds[0], level, route.first, exits, TACTICS[number], tics, buttons)


@inner
def advance(worlds: np.ndarray, level: Level, buttons: np.ndarray, tics: int) -> None:
    for _ in range(tics):
        run_tic(worlds[0], level, buttons, 1.0)


@inner
def _roll_out(
    world: Any, level: Level, route: Route, number: int, tics: int, buttons: np.ndarray
) -> float:
    """Play on, and return how much of the route is then left: less than 0 after the exit."""
    player, start = world.bodies[0], world.tic
    is_fetching = route.cost_after_first > 0
    while world.outcome == RUNNING and world.tic < start + HORIZON_TICS:
        is_fetching = is_fetching and cost_at(level, route.first, player.x, player.y) > 0
        tactic = TACTICS[
            number if world.tic < start + TACTICS[number].tics else TACTICS[number].then
        ]
        if world.unlocks & route.unlock:
            play(world, level, route.next_posts, route.next_exits, tactic, tics, buttons)
        elif is_fetching:
            play(world, level, route.first, route.exits[:0], tactic, tics, buttons)
        else:
            play(world, level, route.onward, route.exits, tactic, tics, buttons)
        for _ in range(tics):
            run_tic(world, level, buttons, 1.0)
    if world.outcome == EXIT:
        return _RUNNING_SPEED * (world.tic - start - HORIZON_TICS) - 200
    posts, later = route.onward, route.later
    if world.unlocks & route.unlock:
        posts, later = route.next_posts, route.next_later - _SUBGOAL_WORTH
    elif is_fetching:
        posts, later = route.first, route.later + route.cost_after_first
    return min(cost_at(level, posts, player.x, player.y) + later, _LOST)


@inner
def _peril(before: Any, world: Any, to_go: float) -> float:
    if world.outcome != RUNNING:
        return _DEATH_COST if world.outcome == DEATH else 0.0
    player = before.bodies[0]
    vigour = world.bodies[0].health + _ARMOR_WORTH * min(world.armor, world.bodies[0].health)
    for weapon in range(PISTOL):
        if world.owns[weapon] and has_ammo(world, weapon):
            vigour += _GUN_WORTH
            break
    vigour += min(world.ammo[WEAPONS[PISTOL].ammo], 25) * 0.3
    # Threats are weighed by where they stood at first, so that only a kill removes one. Those
    # that are close at the end count again.
    for index in range(1, before.body_count):
        was, body = before.bodies[index], world.bodies[index]
        nearness = max(1 - math.hypot(was.x - player.x, was.y - player.y) / _THREAT_RANGE, 0)
        left = 0.4 + 0.6 * body.health / BODIES[body.kind].health if body.state < EXPLODING else 0
        vigour += DANGER[body.kind] * nearness * (0.5 - left)
        if body.state != ASLEEP:
            apart = math.hypot(body.x - world.bodies[0].x, body.y - world.bodies[0].y)
            vigour -= DANGER[body.kind] * left * max(1 - apart / _CROWDING_RANGE, 0)
    exposure = min(0.15 + to_go / 800, 1.0)
    return _RISK_COST * exposure * math.exp(-max(vigour, -20) / _RISK_SCALE)
