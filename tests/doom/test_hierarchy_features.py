"""Achievements, the monsters dial, subgoal starts, awareness version 2 and level replay."""

import numpy as np
import pytest

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.doom.maps import shipped_maps
from doom_hrl_envs.signals.layout import field
from doom_hrl_envs.wrappers import Awareness, LevelSampler

IMP, BLUE_KEY, SHOTGUN, BARREL, BLUE_DOOR = 3001, 5, 2001, 2035, 26
IDLE = [0] * 7
pytestmark = pytest.mark.parametrize("game", ["Sketch", "Quest"])


@pytest.fixture
def aware(make, game):
    def build(maps, version=2, **arguments):
        if game == "Sketch":
            return make(game, maps=maps, level="quest", awareness_version=version, **arguments)
        return Awareness(make(game, maps=maps, **arguments), version=version)

    return build


def walk_out(env):
    infos = []
    while not infos or infos[-1]["outcome"] == "running":
        done = (
            {name for name, step in infos[-1]["achievements"].items() if step > 0} if infos else {}
        )
        # Another press would shut the door.
        may_use = "opened_door" not in done or "reached_exit_room" in done
        infos.append(env.step([0, 0, 1, 0, 0, 0, len(infos) % 2 * may_use])[4])
    return infos


def test_each_achievement_has_the_step_on_which_it_first_showed(aware, corridor):
    env = aware(corridor((SHOTGUN, 250, 128, 0), (BLUE_KEY, 600, 128, 0), door=BLUE_DOOR))
    for _ in range(2):
        assert env.reset(seed=0)[1]["achievements"]["blue_key"] == -1
        infos = walk_out(env)
        steps = {name: step for name, step in infos[-1]["achievements"].items() if step >= 0}
        order = "took_weapon blue_key opened_door blue_lock left_first_room reached_exit_room exit"
        assert sorted(steps, key=steps.get) == order.split() and steps["exit"] == len(infos)
        for name, step in steps.items():
            assert [info["achievements"][name] for info in infos[step - 2 : step]] == [-1, step]


def test_the_dial_leaves_out_monsters_by_seed(aware, corridor):
    maps = corridor(*((IMP, 700, y, 0) for y in (40, 100, 160, 220)))

    def seen(share, seed):
        observation, info = aware(maps, monsters=share).reset(seed=seed)
        return info["awareness"]["enemies"], field(observation["awareness"], "enemy_list").tobytes()

    assert [seen(share, 0)[0] for share in (0, 0.5, 1)] == [0, 2, 4]
    assert seen(0.5, 0) == seen(0.5, 0) and len({seen(0.5, seed) for seed in range(4)}) > 1
    with pytest.raises(InputError, match="monsters"):
        aware(maps, monsters=2)


def test_an_episode_can_start_past_its_subgoals(aware):
    env = aware(shipped_maps("quest2", "train")[:1], monsters=0)
    distances, total = [], env.reset(seed=0)[1]["subgoals_total"]
    with pytest.raises(InputError, match="subgoal"):
        env.reset(options={"subgoal": total})
    for done in range(total):
        assert env.reset(seed=0, options={"subgoal": done})[1]["subgoals"] == done
        assert env.step(IDLE)[4]["subgoals"] == done
        distances.append(env.get_wrapper_attr("path_distance"))
    assert total == 3 and distances == sorted(distances, reverse=True)


def test_version_2_begins_with_version_1_and_shows_barrels_and_projectiles(aware, corridor):
    maps = corridor((IMP, 800, 128, 180), (BARREL, 364, 200, 0))
    old, new = aware(maps, 1), aware(maps)
    old.reset(seed=0)
    new.reset(seed=0)
    rows = [[env.step(IDLE)[0]["awareness"] for env in (old, new)] for _ in range(60)]
    first, second = map(np.array, zip(*rows, strict=True))
    assert np.array_equal(first, second[:, : first.shape[1]]) and second.shape[1] == 267
    assert field(second, "barrel")[0, 0] == 1 and field(second, "barrel")[0, 1] < 0
    assert 0 < field(second, "projectile")[:, 0].mean() < 1


def test_a_samplers_weights_choose_the_maps_of_later_episodes(make, game):
    maps, sampler = shipped_maps("quest1", "train")[:3], LevelSampler(3, 0.05, staleness=0)
    envs = make(game, num_envs=2, maps=maps, time_limit=1, autoreset_mode="same_step")
    assert envs.reset(seed=0, options={"map": [2, 0]})[1]["map"].tolist() == [
        maps[2].name,
        maps[0].name,
    ]
    sampler.update([0, 1, 2], [0.0, 1.0, 0.5])
    envs.set_map_weights(sampler.weights())
    assert {name for _ in range(30) for name in envs.step([IDLE] * 2)[4]["map"]} == {
        one.name for one in maps
    }
    assert envs.step([IDLE] * 2)[4]["map"].tolist() == [maps[1].name] * 2
    with pytest.raises(InputError, match="weight"):
        envs.set_map_weights([1, 1])
