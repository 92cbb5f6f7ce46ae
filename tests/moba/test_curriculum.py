import json

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

from doom_hrl_envs.moba import MOBA_ACTIONS
from doom_hrl_envs.moba.state import TERMS
from doom_hrl_envs.wrappers.curriculum import RewardCurriculum
from doom_hrl_envs.wrappers.curriculum_schedule import Schedule
from doom_hrl_envs.wrappers.vector import RewardCurriculum as VectorCurriculum

ID = "StarMOBA-1v1-v0"
FORWARD = MOBA_ACTIONS.press("move_forward")
ONES = {"terms": dict.fromkeys(TERMS, 1.0), "seconds": 100.0}


def paid(schedule):
    return {name: value for name, value in zip(TERMS, schedule.weigh(ONES), strict=True) if value}


def test_the_posters_weights_and_time_factors_apply():
    terms = paid(Schedule(None, 3))
    # 0.007 x 0.9998^100, -2 x 1.0015^100, -0.6 x 0.995^100 and 0.6 x 1.001^100
    expected = {"exp": 0.0068614, "death": -2.32341, "kill": -0.363462, "last_hit": 0.663069}
    assert {name: terms[name] for name in expected} == approx(expected, rel=1e-5)


def test_each_stage_adds_its_terms():
    first, second, third = (set(paid(Schedule(None, stage))) for stage in (1, 2, 3))
    assert first == {"hp_point", "tower_hp_point", "money", "exp", "ep_rate", "forward"}
    assert second - first == {"death", "kill", "last_hit", "win"}
    assert third == second | {"skill_hit", "combo"}


def test_the_reward_is_the_sum_of_the_reported_terms():
    env = RewardCurriculum(gym.make(ID), stage=2)
    _, info = env.reset(seed=0)
    assert not any(info["reward_terms"].values())
    while info["outcome"] == "running":
        _, reward, _, _, info = env.step(FORWARD)
        assert reward == approx(sum(info["reward_terms"].values()))
    assert info["reward_terms"]["win"] == -5


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasiums_checker_passes():
    check_env(RewardCurriculum(gym.make(ID), {"advance": "manual"}), skip_render_check=True)


def test_the_stage_advances_by_steps_of_all_envs():
    envs = VectorCurriculum(gym.make_vec(ID, 2), {"steps": [4, 6]})
    envs.reset(seed=0)
    assert [envs.step([FORWARD] * 2)[4]["stage"][0] for _ in range(5)] == [1, 1, 2, 3, 3]


def test_the_stage_advances_by_win_rate_over_a_full_window():
    schedule = Schedule({"advance": "win_rate", "win_rates": [0.5, 0.75], "window": 4}, None)
    stages = []
    for outcome in ["win", "draw", "loss", "loss", "win", "win", *["win"] * 4]:
        schedule.count(10**9, [outcome])
        stages.append(schedule.stage)
    assert stages == [1, 1, 1, 1, 1, 2, 2, 2, 2, 3]


def test_a_stage_set_by_hand_stays():
    env = RewardCurriculum(gym.make(ID), {"steps": [1, 2]})
    env.reset(seed=0)
    env.set_wrapper_attr("stage", 2)
    assert [env.step(FORWARD)[4]["stage"] for _ in range(4)] == [2] * 4
    with pytest.raises(ValueError, match="stage must be a whole number from 1 to 3"):
        env.stage = 4


def test_progress_survives_a_restart():
    env, resumed = (RewardCurriculum(gym.make(ID), {"steps": [2, 4]}) for _ in range(2))
    env.reset(seed=0), resumed.reset(seed=0)
    for _ in range(3):
        env.step(FORWARD)
    resumed.set_progress(json.loads(json.dumps(env.get_progress())))
    assert [resumed.step(FORWARD)[4]["stage"] for _ in range(2)] == [2, 3]


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("mode", ["NEXT_STEP", "SAME_STEP", "DISABLED"])
def test_the_vector_wrapper_pays_and_counts_like_the_single_one(mode, native):
    mode = gym.vector.AutoresetMode[mode]
    if native:
        envs = gym.make_vec(ID, 1, autoreset_mode=mode)
    else:
        envs = gym.vector.SyncVectorEnv([lambda: gym.make(ID)], autoreset_mode=mode)
    envs, env = VectorCurriculum(envs, stage=3), RewardCurriculum(gym.make(ID), stage=3)
    envs.reset(seed=0)
    _, info = env.reset(seed=0)
    while info["outcome"] == "running":
        _, reward, _, _, info = env.step(FORWARD)
        _, rewards, _, _, infos = envs.step([FORWARD])
        assert abs(rewards[0] - reward) < 1e-9
    assert infos.get("final_info", infos)["reward_terms"]["win"][0] == -5
    if mode.name == "NEXT_STEP" or (mode.name == "DISABLED" and native):
        assert envs.step([FORWARD])[1][0] == 0
    assert envs.get_progress() == env.get_progress()


def test_a_file_overrides_only_what_it_names(tmp_path):
    path = tmp_path / "my rewards.toml"
    path.write_bytes("version = 1\r\n[Terms]\r\nCombo = { stage = 1 }\r\n".encode("utf-8-sig"))
    assert paid(Schedule(path, None)) == paid(Schedule(None, 1)) | {"combo": 0.5}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"advance": "time"}, "advance must be one of 'steps', 'win_rate', 'manual'"),
        ({"stages": 2}, "stages is unknown; choose from version, advance, steps"),
        ({"terms": {"gold": {}}}, "terms.gold is unknown; choose from hp_point"),
        ({"terms": {"kill": 2}}, "terms.kill must be a table"),
        ({"terms": {"kill": {"scale": 2}}}, "choose from stage, weight, factor"),
        ({"terms": {"kill": {"factor": 2}}}, "terms.kill.factor must be a number from 0.5 to 1.05"),
        ({"terms": {"kill": {"stage": 0}}}, "terms.kill.stage must be a whole number from 1 to 3"),
        ({"steps": [5]}, "steps must be a list of 2 entries"),
        ({"steps": [5, 4]}, "steps must not fall"),
        ({"win_rates": [30, 60]}, "win_rates must be a number from 0 to 1"),
        ({"version": 2}, "version must be 1"),
        (3, "config must be a table"),
    ],
)
def test_a_wrong_config_is_refused_with_the_field_and_its_choices(config, message):
    with pytest.raises(ValueError, match=message):
        RewardCurriculum(gym.make(ID), config)


def test_other_envs_are_refused():
    with pytest.raises(TypeError, match="needs a StarMOBA env"):
        RewardCurriculum(gym.make("CartPole-v1"))
    with pytest.raises(TypeError, match=r"wrappers\.vector"):
        RewardCurriculum(gym.make_vec(ID, 2))
    with pytest.raises(TypeError, match="for a single env"):
        VectorCurriculum(gym.make(ID))
