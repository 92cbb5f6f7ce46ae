"""The outcome of a match, and the unweighted reward terms of each tick."""

import math

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.drills import is_beaten
from doom_hrl_envs.moba.state import (
    CRYSTAL,
    DRAW,
    HERO,
    LOSS,
    TERMS,
    TICK,
    TOWER,
    WIN,
    Match,
    Rules,
    Team,
)

TERM_COUNT = len(TERMS)
HP_POINT, EP_RATE, FORWARD = map(TERMS.index, ("hp_point", "ep_rate", "forward"))


@rule
def judge(match: Match, rules: Rules, drill: int) -> None:
    blue, red = match.teams[0], match.teams[1]
    blue_stands = blue.units[CRYSTAL].alive and not is_beaten(blue, red, drill)
    red_stands = red.units[CRYSTAL].alive and not is_beaten(red, blue, drill)
    match.timed_out = blue_stands and red_stands and match.tick * TICK >= rules.time_limit
    match.over = match.timed_out or not (blue_stands and red_stands)
    if blue_stands != red_stands:
        blue.outcome, red.outcome = (WIN, LOSS) if blue_stands else (LOSS, WIN)
    elif match.over:
        blue.outcome = red.outcome = DRAW


@rule
def take_tally(team: Team) -> None:
    """Set `terms` to the change in the team's own quantities, in the order of `TERMS`."""
    hero, tower, crystal = team.units[HERO], team.units[TOWER], team.units[CRYSTAL]
    tally = (
        math.sqrt(math.sqrt(hero.health / hero.max_health)),
        tower.health / tower.max_health + crystal.health / crystal.max_health,
        team.gold,
        team.experience,
        team.mana / team.max_mana,
        team.sign * hero.x,
        float(team.deaths),
        float(team.kills),
        float(team.last_hits),
        1.0 if team.outcome == WIN else 0.0,
        float(team.skill_hits),
        float(team.combos),
    )
    for term in range(TERM_COUNT):
        team.terms[term] = tally[term] - team.tally[term]
        team.tally[term] = tally[term]
    if team.respawned:
        team.terms[HP_POINT] = team.terms[EP_RATE] = 0.0


@rule
def score_terms(blue: Team, red: Team) -> None:
    take_tally(blue)
    take_tally(red)
    for term in range(TERM_COUNT):
        if term != EP_RATE and term != FORWARD:
            ours, theirs = blue.terms[term], red.terms[term]
            blue.terms[term], red.terms[term] = ours - theirs, theirs - ours


@rule
def clear_terms(match: Match) -> None:
    for term in range(TERM_COUNT):
        match.teams[0].terms[term] = match.teams[1].terms[term] = 0.0
