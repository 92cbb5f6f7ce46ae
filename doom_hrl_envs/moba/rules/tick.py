"""A match's start and one tick of it.

Both sides finish a phase before the next begins, and within a phase neither reads what the other
writes. That is why neither side moves first.

numba drops a branch on `extras is not None` only if that is the whole condition.
"""

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.combat import run_unit_timers, settle_harm
from doom_hrl_envs.moba.rules.drills import set_out_drill
from doom_hrl_envs.moba.rules.economy import (
    buy_own_items,
    collect_bounties,
    level_up,
    refresh_stats,
)
from doom_hrl_envs.moba.rules.jungle import run_monsters, set_out_monsters, settle_monsters
from doom_hrl_envs.moba.rules.lane import (
    CRYSTAL_X,
    FOUNTAIN_X,
    HALF_WIDTH,
    JUNGLE_HALF_WIDTH,
    TOWER_X,
)
from doom_hrl_envs.moba.rules.minions import place_unit, release_slots, run_minions, spawn_wave
from doom_hrl_envs.moba.rules.movement import halt_units, move_units
from doom_hrl_envs.moba.rules.orders import list_available, list_new_buttons, obey
from doom_hrl_envs.moba.rules.scoring import clear_terms, judge, score_terms
from doom_hrl_envs.moba.rules.shop import shop
from doom_hrl_envs.moba.rules.skills import run_shots
from doom_hrl_envs.moba.rules.towers import run_buildings
from doom_hrl_envs.moba.rules.upkeep import come_and_go, regenerate, run_hero_timers, spawn_hero
from doom_hrl_envs.moba.rules.vision import look
from doom_hrl_envs.moba.state import CRYSTAL, FIRST_MINION, NOBODY, TOWER, Extras, Match, Rules


@kernel(_nrt=False)
def start_match(
    matches: np.ndarray, all_extras: np.ndarray | None, index: int, rulebook: np.ndarray, drill: int
) -> None:
    """Set out the pieces of a zeroed match whose heroes and random streams are filled in."""
    teams, rules = matches[index].teams, rulebook[0]
    for side in range(2):
        team = teams[side]
        team.sign, team.level, team.slots_used = 1.0 - 2 * side, 1, FIRST_MINION
        team.last_seen_x = -team.sign * FOUNTAIN_X
        spawn_hero(team, rules)
        place_unit(team.units[TOWER], TOWER, team.sign * TOWER_X, 0.0, 1.0, rules)
        place_unit(team.units[CRYSTAL], CRYSTAL, team.sign * CRYSTAL_X, 0.0, 1.0, rules)
    if drill:
        set_out_drill(matches[index], drill)
    score_terms(teams[0], teams[1])
    if all_extras is not None:
        set_out_monsters(matches[index], all_extras[index])
    survey(matches[index], rules, extras_of(all_extras, index))
    clear_terms(matches[index])


@rule
def extras_of(all_extras: np.ndarray | None, index: int) -> Extras:
    if all_extras is None:
        return None
    return all_extras[index]


@rule
def survey(match: Match, rules: Rules, extras: Extras) -> None:
    """What each side sees, and what it can press."""
    teams = match.teams
    for side in range(2):
        look(teams[side], teams[1 - side], rules)
        list_available(teams[side], teams[1 - side])
        if extras is not None:
            list_new_buttons(teams[side], extras)


@rule
def play_tick(match: Match, buttons: np.ndarray, rules: Rules, drill: int, extras: Extras) -> None:
    """`buttons` has a row per seat. A finished match stays as it is and pays nothing more."""
    teams = match.teams
    if match.over:
        clear_terms(match)
        return
    match.tick += 1
    if extras is not None:
        extras.teams[0].prey = extras.teams[1].prey = NOBODY
        run_monsters(match, extras)
    for side in range(2):
        team, foe = teams[side], teams[1 - side]
        halt_units(team)
        obey(team, foe, buttons[side ^ match.first_side], rules, extras)
        run_minions(team, foe, rules)
        run_buildings(team, foe, rules)
    for side in range(2):
        move_units(teams[side], HALF_WIDTH if extras is None else JUNGLE_HALF_WIDTH)
        run_unit_timers(teams[side])
        run_hero_timers(teams[side])
        regenerate(teams[side], rules)
    for side in range(2):
        run_shots(teams[side], teams[1 - side], extras)
    for side in range(2):
        settle_harm(teams[side], teams[1 - side], rules)
    if extras is not None:
        # Before the tick's gold comes in, so that only an offer which the player saw is taken.
        for side in range(2):
            shop(teams[side], extras, buttons[side ^ match.first_side])
        settle_monsters(match, extras, rules)
    for side in range(2):
        collect_bounties(teams[side], teams[1 - side], rules)
    for side in range(2):
        level_up(teams[side], rules)
        if extras is None:
            buy_own_items(teams[side])
        refresh_stats(teams[side])
        come_and_go(teams[side], match.tick, rules)
        release_slots(teams[side])
        spawn_wave(teams[side], match.tick, rules, extras)
    survey(match, rules, extras)
    judge(match, rules, drill)
    score_terms(teams[0], teams[1])
