"""Version 1's purchases: each item comes from a build that the player chooses."""

import numpy as np

from doom_hrl_envs.moba.controls import BUILD, BUILDS
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.jungle import own_part
from doom_hrl_envs.moba.state import BUILD_LENGTH, TICK, Extras, Item, Stats, Team

OWN_BUILD, BUILD_COUNT = 0, len(BUILDS)


@rule
def next_item(team: Team, extras: Extras, build: int) -> Item:
    """Of any build but the hero's own."""
    return extras.rules.builds[(build - 1) * BUILD_LENGTH + team.items % BUILD_LENGTH]


@rule
def has_offer(team: Team, extras: Extras) -> bool:
    """Whether the purse covers the next item of every build."""
    if team.items == team.spec.path_length:
        return False
    dearest = team.spec.item_costs[team.items]
    for build in range(1, BUILD_COUNT):
        dearest = max(dearest, next_item(team, extras, build).cost)
    return team.purse >= dearest


@rule
def shop(team: Team, extras: Extras, buttons: np.ndarray) -> None:
    if not has_offer(team, extras):
        return
    own = own_part(extras, team)
    own.shop_time += TICK
    for build in range(BUILD_COUNT):
        if buttons[BUILD + build]:
            buy(team, extras, build)
            return
    if own.shop_time >= extras.rules.shop_seconds:
        buy(team, extras, OWN_BUILD)


@rule
def buy(team: Team, extras: Extras, build: int) -> None:
    """Stats are reckoned from the hero's own path, so another item is a change to its base."""
    spec = team.spec
    if build == OWN_BUILD:
        team.purse -= spec.item_costs[team.items]
    else:
        item = next_item(team, extras, build)
        team.purse -= item.cost
        add_stats(spec.base, item.stats, 1.0)
        add_stats(spec.base, spec.item_totals[team.items], 1.0)
        add_stats(spec.base, spec.item_totals[team.items + 1], -1.0)
    team.items += 1
    own_part(extras, team).shop_time = 0.0


@rule
def add_stats(total: Stats, stats: Stats, times: float) -> None:
    total.health += times * stats.health
    total.mana += times * stats.mana
    total.attack += times * stats.attack
    total.power += times * stats.power
    total.armour += times * stats.armour
    total.resistance += times * stats.resistance
    total.attack_speed += times * stats.attack_speed
    total.speed += times * stats.speed
