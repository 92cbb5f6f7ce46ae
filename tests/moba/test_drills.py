import gymnasium as gym
import numpy as np
import pytest

from doom_hrl_envs.benchmarks.studies.balance import ALL_PAIRINGS, duel
from doom_hrl_envs.moba import MOBA_ACTIONS, MobaParallelEnv, named
from doom_hrl_envs.moba.opponents import Bot
from doom_hrl_envs.moba.state import DRAW, LOSS, WIN
from doom_hrl_envs.moba.subtasks import ACHIEVEMENTS

MOBA = "StarMOBA-1v1-v0"
IDLE = MOBA_ACTIONS.press()


def played(bot, drill):
    return duel(Bot(bot), Bot("normal"), ALL_PAIRINGS, 16, 0, drill)


@pytest.mark.parametrize("side", ["blue", "red"])
@pytest.mark.parametrize(
    ("drill", "level", "x", "has_enemy"),
    [("last_hit", 1, -8, False), ("Duel", 6, -4, True), ("siege", 6, -8, False)],
)
def test_how_a_drill_begins(drill, level, x, has_enemy, side):
    observation, info = gym.make(MOBA, scenario=drill, side=side).reset(seed=0)
    own, enemy = named(observation)["heroes"]
    assert (info["level"], 10 * own["x"], own["health_share"]) == (level, pytest.approx(x), 1)
    assert enemy["alive"] == enemy["visible"] == has_enemy
    assert not any(info["terms"].values())


def test_last_hit_is_won_by_the_tenth_and_lost_by_a_death():
    hard, random = played("hard", "last_hit"), played("random", "last_hit")
    assert (hard["outcome"] == WIN).sum() > 12
    assert ((hard["last_hits"] >= 10) == (hard["outcome"] == WIN)).all()
    assert (random["outcome"] == LOSS).any()
    assert ((random["deaths"] == 1) == (random["outcome"] == LOSS)).all()


def test_siege_is_won_as_the_tower_falls():
    reports = played("hard", "siege")
    fell, won = reports["achievements"][:, ACHIEVEMENTS.index("tower")], reports["outcome"] == WIN
    assert won.any() and (fell[won] == 4 * reports["seconds"][won]).all() and (fell[~won] < 0).all()
    assert (reports["seconds"][reports["outcome"] == DRAW] == 120).all()


def test_a_duel_has_no_minions_and_ends_at_the_first_death():
    pair, attack = MobaParallelEnv(scenario="duel"), MOBA_ACTIONS.press("attack", "target_hero")
    pair.reset(seed=0)
    while pair.agents:
        observations, rewards, terminated, _, infos = pair.step({"blue": IDLE, "red": attack})
        assert not named(observations["red"])["own_minions"]["present"].any()
    assert rewards == {"blue": -1, "red": 1} and all(terminated.values())
    assert (infos["blue"]["deaths"], infos["red"]["kills"]) == (1, 1)


def test_a_drill_takes_another_time_limit_and_starts_again_by_itself():
    envs = gym.make_vec(MOBA, 2, scenario="siege", time_limit=1, autoreset_mode="same_step")
    envs.reset(seed=0)
    steps = [envs.step(np.stack([IDLE] * 2)) for _ in range(4)]
    assert [step[3].all() for step in steps] == [False, False, False, True]
    assert steps[-1][4]["level"].tolist() == [6, 6]


def test_what_is_refused():
    with pytest.raises(ValueError, match="scenario must be one of 'last_hit', 'duel', 'siege'"):
        gym.make(MOBA, scenario="jungle")
    with pytest.raises(ValueError, match="only scenario is 'duel'"):
        gym.make_vec(MOBA, 2, scenario="siege", self_play=True)
    siege, farm = (
        gym.make(MOBA, scenario=s, time_limit=9).unwrapped for s in ("siege", "last_hit")
    )
    siege.reset(seed=0)
    with pytest.raises(ValueError, match="scenario"):
        farm.set_state(siege.get_state())
