"""Short practice matches: how each begins, and who wins it."""

from doom_hrl_envs.moba.jit import rule
from doom_hrl_envs.moba.rules.economy import refresh_stats
from doom_hrl_envs.moba.state import HERO, TOWER, Match, Team

# Each drill's default time limit. Its code is its place here, and 0 is the whole match.
SECONDS = {None: None, "last_hit": 90, "duel": 60, "siege": 120}
MATCH, LAST_HIT, DUEL, SIEGE = range(len(SECONDS))
# By code: a hero's level, its items, and how far before the middle it stands.
_LEVELS, _ITEMS, _METRES = (0, 1, 6, 6), (0, 0, 4, 4), (0.0, 8.0, 4.0, 8.0)
LAST_HITS_TO_WIN = 10
_NEVER = 1e6


@rule
def set_out_drill(match: Match, drill: int) -> None:
    for side in range(2):
        team, hero = match.teams[side], match.teams[side].units[HERO]
        if side == match.first_side or drill == DUEL:
            team.level, team.items = _LEVELS[drill], min(_ITEMS[drill], team.spec.path_length)
            hero.x = -team.sign * _METRES[drill]
            refresh_stats(team)
        else:
            hero.alive, hero.health, team.respawn = False, 0.0, _NEVER


@rule
def is_beaten(team: Team, foe: Team, drill: int) -> bool:
    is_outfarmed = drill == LAST_HIT and foe.last_hits >= LAST_HITS_TO_WIN
    is_breached = drill == SIEGE and not team.units[TOWER].alive
    return drill != MATCH and (team.deaths > 0 or is_outfarmed or is_breached)
