import pytest

from doom_hrl_envs.wrappers import Awareness, PathReward, vector

FORWARD = [0, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(("facing", "sign"), [(0, 1), (180, -1)])
def test_it_pays_the_fall_in_path_distance(make, corridor, facing, sign):
    aware = Awareness(make(maps=corridor(start=(500, 128, facing))))
    env = PathReward(aware, 0.1)
    env.reset(seed=0)
    before = aware.path_distance
    total = sum(env.step(FORWARD)[1] for _ in range(10))
    assert total == pytest.approx(0.1 * (before - aware.path_distance), abs=0.01)
    assert sign * total > 20


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_reset_is_not_paid_for_as_a_walk_back(make, corridor, mode):
    bare = make("Sketch", num_envs=1, maps=corridor(), time_limit=2, autoreset_mode=mode)
    envs = vector.PathReward(bare, 1.0)
    envs.reset(seed=0)
    rewards = [envs.step([FORWARD])[1][0] for _ in range(40)]
    assert min(rewards) >= 0 and max(rewards) > 25


def test_an_env_that_does_not_know_the_path_is_refused(make):
    with pytest.raises(TypeError, match="Awareness first"):
        PathReward(make())
    with pytest.raises(TypeError, match="privileged=True"):
        PathReward(Awareness(make(), "learned"))
