import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3 import DQN, HerReplayBuffer

from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.wrappers import ActionView, GoalConditioned, vector

FORWARD, USE = [0, 0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 1]
BOTH_GAMES = pytest.mark.parametrize("env_id", ["StarDoom-Sketch-v0", "StarDoom-Level1-v0"])


@BOTH_GAMES
def test_a_place_is_reached_at_its_radius_and_a_manager_sets_the_next_goal(env_id, corridor):
    with GoalConditioned(gym.make(env_id, maps=corridor()), terminate=False) as env:
        observation, _ = env.reset(seed=0, options={"goal": (1.0, 0.0)})
        assert observation["desired_goal"][:3].tolist() == [1, 1, 0]
        rewards, distances = [], []
        while not any(rewards):
            observation, reward, terminated, _, info = env.step(FORWARD)
            rewards.append(reward)
            distances.append(512 * observation["achieved_goal"][1])
        assert distances[-2] < 512 - 48 <= distances[-1] and info["is_success"] and not terminated
        assert env.unwrapped.poses()[1]["x"][0] == pytest.approx(64 + distances[-1], abs=0.01)
        env.set_goal("opened_door")
        while not (reward := (result := env.step(USE if len(rewards) % 2 else FORWARD))[1]):
            rewards.append(reward)
        assert result[4]["achievements"]["opened_door"] > 0 > result[4]["achievements"]["exit"]


@BOTH_GAMES
def test_a_bad_goal_is_refused_and_the_old_one_stays(env_id, corridor):
    with GoalConditioned(gym.make(env_id, maps=corridor(door=26))) as env:
        goal = env.reset(seed=0)[0]["desired_goal"]
        for bad, reason in [
            ((0.0, 3.0), "unreachable"),
            ((2.2, 0.0), "unreachable"),  # behind the lock
            ("red_key", "a goal on map"),
            ("fly", "an achievement"),
            ([np.nan, 0], "a goal is"),
            (np.zeros(16), "a goal is"),
        ]:
            with pytest.raises(InputError, match=reason):
                env.set_goal(bad)
        assert np.array_equal(env.step(FORWARD)[0]["desired_goal"], goal)
        with pytest.raises(InputError, match="unreachable"):
            env.reset(options={"goal": (0, 3)})
        assert env.reset(seed=0)[0] in env.observation_space


def test_places_keep_their_side_in_a_mirrored_episode():
    env = GoalConditioned(gym.make("StarDoom-Sketch-v0", mirror=1.0), terminate=False)
    env.reset(seed=0)
    observation = [env.step([1, 0, 0, 1, 0, 0, 0]) for _ in range(2)][-1][0]
    _, left, _, sine = observation["observation"][-4:]
    assert left > 0 and sine > 0


@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled"])
@BOTH_GAMES
def test_the_vector_form_plays_as_single_envs_do(env_id, mode):
    arguments = {"level": "level1", "time_limit": 3}

    def single():
        return GoalConditioned(gym.make(env_id, **arguments), "places", radius=64, max_distance=128)

    stock = gym.vector.SyncVectorEnv([single] * 2, autoreset_mode=mode.title().replace("_", ""))
    native = gym.make_vec(env_id, 2, autoreset_mode=mode, **arguments)
    native = vector.GoalConditioned(native, "places", radius=64, max_distance=128)
    assert data_equivalence(stock.reset(seed=0)[0], native.reset(seed=0)[0], exact=True)
    wins = 0
    for step in range(200):
        actions = np.array([[0, 0, 1, step % 9 < 4, 0, 0, 0]] * 2)
        theirs, ours = stock.step(actions), native.step(actions)
        assert data_equivalence(theirs[:4], ours[:4], exact=True)
        assert np.array_equal(theirs[4]["seconds"], ours[4]["seconds"])
        wins, ended = wins + ours[1].sum(), ours[2] | ours[3]
        for slot in np.flatnonzero(ended) if mode == "same_step" else ():
            assert data_equivalence(theirs[4]["final_obs"][slot], ours[4]["final_obs"][slot])
            assert ours[4]["final_info"]["is_success"][slot] == ours[1][slot]
        if mode == "disabled" and ended.any():
            starts = [envs.reset(options={"reset_mask": ended})[0] for envs in (stock, native)]
            assert data_equivalence(*starts, exact=True)
    assert wins >= 2
    stock.close()
    native.close()


def test_the_batched_functions_agree_with_the_steps():
    env, rows = GoalConditioned(gym.make("StarDoom-Sketch-v0", time_limit=2), max_distance=96), []
    with pytest.warns(UserWarning, match="unwrapped"):
        check_env(env, skip_render_check=True)
    env.reset(seed=0)
    for step in range(1500):
        observation, *outcome, info = env.step([0, 0, 1, step % 7 < 2, 0, 1, step % 2])
        rows.append((observation["achieved_goal"], observation["desired_goal"], info, *outcome))
        if any(outcome[1:]):
            env.reset()
    *given, rewards, terminated, truncated = map(np.array, zip(*rows, strict=True))
    assert rewards.any() and truncated.any()
    assert np.array_equal(env.compute_reward(*given), rewards)
    assert np.array_equal(env.compute_terminated(*given), terminated)
    assert np.array_equal(env.compute_truncated(*given), truncated)
    assert env.compute_reward(given[0], given[0], None).all()


def test_hindsight_replay_needs_no_glue():
    env = ActionView(GoalConditioned(gym.make("StarDoom-Sketch-v0", time_limit=3)), "one_button")
    model = DQN(
        "MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, buffer_size=500, seed=0
    ).learn(200)
    assert model.replay_buffer.sample(256).rewards.mean() > 0.2
