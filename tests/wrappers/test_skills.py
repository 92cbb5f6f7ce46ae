import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.agents.sb3 import SB3VecEnv
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.wrappers import Options, Skill, vector


def pressing(*chances):
    return lambda observations: np.tile(chances, (len(observations["status"]), 1))


def never(observations):
    return np.zeros(len(observations["status"]))


SKILLS = [
    Skill("charge", pressing(0, 0, 1, 0, 0, 1, 0), max_steps=5),
    Skill("wander", pressing(0, 0, 1, 0.25, 0, 0, 0.5), termination=lambda *_: 0.2),
    Skill("shut", pressing(1, 0, 0, 0, 0, 0, 0), initiation=never),
]


def test_skills_may_share_buttons_and_keep_masks_trace_and_transitions():
    env = Options(gym.make("StarDoom-Sketch-v0"), SKILLS)
    env.reset(seed=0)
    assert env.action_space.n == 3 and env.action_masks().tolist() == [True, True, False]
    observation, *_, info = env.step(0)
    assert info["option"]["length"] == 5 and observation["status"][2] < 50
    assert env.transitions["charge"].choices.tolist() == [[0, 0, 1, 0, 0, 1, 0]] * 5
    option, steps = env.step(1)[4]["option"], env.transitions["wander"]
    assert np.allclose(steps.probabilities, np.where(steps.choices[:, 3], 0.125, 0.375))
    assert option["probability"] == pytest.approx(steps.probabilities.prod())
    assert env.step(2)[4]["option"]["length"] == 1 and not env.transitions
    assert list(env.trace.summary()["options"]) == ["charge", "wander", "shut"]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("kind", ["Options", "CombinedOptions"])
@pytest.mark.parametrize("game", ["Sketch", "Level1"])
def test_whole_options_in_a_vector_env_are_those_of_single_envs(game, kind, mode):
    def wrap(kit, env, **arguments):
        env = env if game == "Sketch" else kit.Awareness(env)
        env = kit.IntrinsicReward(kit.WallDashGuard(kit.SpatialMemory(env)), "default")
        members = SKILLS if kind == "Options" else scripted_workers()
        return getattr(kit, kind)(env, members, **arguments)

    env_id = f"StarDoom-{game}-v0"
    singles = [lambda: wrap(wrappers, gym.make(env_id, time_limit=3))] * 3
    stock = gym.vector.SyncVectorEnv(singles, autoreset_mode=mode.title().replace("_", ""))
    native = gym.make_vec(env_id, 3, time_limit=3, autoreset_mode=mode)
    native, ends = wrap(vector, native, whole_options=True), 0
    stock.reset(seed=0)
    native.reset(seed=0)
    stock.action_space.seed(0)
    for _ in range(24):
        actions = stock.action_space.sample()
        theirs, ours = stock.step(actions), native.step(actions)
        assert data_equivalence(theirs[0], ours[0], exact=True)
        assert data_equivalence(theirs[1:4], ours[1:4])
        assert np.array_equal(theirs[4]["option"]["length"], ours[4]["option"]["length"])
        assert np.array_equal(np.array(stock.call("action_masks")), native.action_masks())
        ends += (ended := ours[2] | ours[3]).sum()
        for slot in np.flatnonzero(ended) if mode == "same_step" else ():
            assert data_equivalence(theirs[4]["final_obs"][slot], ours[4]["final_obs"][slot])
    assert ends >= 3
    stock.close()
    native.close()


def test_sb3_warns_where_most_rows_would_be_no_decisions():
    envs = gym.make_vec("StarDoom-Sketch-v0", 2, autoreset_mode="same_step")
    with pytest.warns(UserWarning, match="whole_options=True"):
        SB3VecEnv(vector.CombinedOptions(envs, scripted_workers()))


def test_bad_skills_and_stacks_are_refused():
    env = gym.make("StarDoom-Sketch-v0")
    with pytest.raises(InputError, match="two skills"):
        Options(env, SKILLS[:1] * 2)
    with pytest.raises(UsageError, match="list of Skill"):
        Options(env, scripted_workers())
    short = Options(env, [Skill("short", pressing(1, 0))])
    short.reset(seed=0)
    with pytest.raises(InputError, match=r"skill 'short' must give .* shape \(1, 7\)"):
        short.step(0)
    counted = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec("StarDoom-Sketch-v0", 2))
    with pytest.raises(UsageError, match="RecordEpisodeStatistics does not allow"):
        vector.Options(counted, SKILLS)
