"""A match's start and one tick of it.

Both sides finish a phase before the next begins, and within a phase neither reads what the other
writes. That is why neither side moves first.
"""

import numpy as np

from doom_hrl_envs.core.compiled import kernel
from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.combat import run_unit_timers, settle_harm
from doom_hrl_envs.moba.rules.drills import set_out_drill
from doom_hrl_envs.moba.rules.economy import collect_bounties, grow
from doom_hrl_envs.moba.rules.lane import CRYSTAL_X, FOUNTAIN_X, TOWER_X
from doom_hrl_envs.moba.rules.minions import place_unit, release_slots, run_minions, spawn_wave
from doom_hrl_envs.moba.rules.movement import halt_units, move_units
from doom_hrl_envs.moba.rules.orders import list_available, obey
from doom_hrl_envs.moba.rules.scoring import clear_terms, judge, score_terms
from doom_hrl_envs.moba.rules.skills import run_shots
from doom_hrl_envs.moba.rules.towers import run_buildings
from doom_hrl_envs.moba.rules.upkeep import come_and_go, regenerate, run_hero_timers, spawn_hero
from doom_hrl_envs.moba.rules.vision import look
from doom_hrl_envs.moba.state import CRYSTAL, FIRST_MINION, TOWER, Match, Rules


@kernel(_nrt=False)
def start_match(matches: np.ndarray, index: int, rulebook: np.ndarray, drill: int) -> None:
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
    for side in range(2):
        look(teams[side], teams[1 - side], rules)
        list_available(teams[side], teams[1 - side])
    clear_terms(matches[index])


@rule
def play_tick(match: Match, buttons: np.ndarray, rules: Rules, drill: int) -> None:
    """`buttons` has a row per seat. A finished match stays as it is and pays nothing more."""
    teams = match.teams
    if match.over:
        clear_terms(match)
        return
    match.tick += 1
    for side in range(2):
        team, foe = teams[side], teams[1 - side]
        halt_units(team)
        obey(team, foe, buttons[side ^ match.first_side], rules)
        run_minions(team, foe, rules)
        run_buildings(team, foe, rules)
    for side in range(2):
        move_units(teams[side])
        run_unit_timers(teams[side])
        run_hero_timers(teams[side])
        regenerate(teams[side], rules)
    for side in range(2):
        run_shots(teams[side], teams[1 - side])
    for side in range(2):
        settle_harm(teams[side], teams[1 - side], rules)
    for side in range(2):
        collect_bounties(teams[side], teams[1 - side], rules)
    for side in range(2):
        grow(teams[side], rules)
        come_and_go(teams[side], match.tick, rules)
        release_slots(teams[side])
        spawn_wave(teams[side], match.tick, rules)
    for side in range(2):
        look(teams[side], teams[1 - side], rules)
        list_available(teams[side], teams[1 - side])
    judge(match, rules, drill)
    score_terms(teams[0], teams[1])
