"""Any history, then a seeded episode, equals that episode in a new env."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import vizdoom
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.doom.game import shows_fuzz
from doom_hrl_envs.doom.maps import map_sets, things
from doom_hrl_envs.moba import MobaParallelEnv

SPECTRE, BLUR_SPHERE, IMP = 58, 2024, 3001
# Each episode's seed, its length, and how often the last buttons but one, such as attack, are down.
HISTORIES = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 30), st.sampled_from([0, 0.1, 1])), max_size=3
)
PROPERTY = settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])


def play(env, seed, steps, firing):
    """Runs forward, which sways the weapon. A wrapper's own actions are drawn."""
    rng, results = np.random.default_rng(seed), [env.reset(seed=seed)]
    env.action_space.seed(seed)
    for _ in range(steps):
        action = env.action_space.sample()
        if np.shape(action)[-1:] == (7,):
            action = (rng.random(action.shape) < [0.1, 0.1, 1, 0.2, 0.1, firing, 0.1]) * 1
        results.append(env.step(action))
        if not hasattr(env, "num_envs") and any(results[-1][2:4]):
            break
    return results


def check_after_any_history(build, firing=1):
    expected, used = play(build(), 1, 14, firing), build()

    @PROPERTY
    @given(HISTORIES)
    def check(history):
        for episode in history:
            play(used, *episode)
        assert data_equivalence(play(used, 1, 14, firing), expected, exact=True)

    check()


@pytest.mark.parametrize("more", [{}, {"num_envs": 2}], ids=["single", "vector"])
@pytest.mark.parametrize("name", ["Level3", "Attack", "Competition", "Quest", "Sketch", MOBA_ID])
def test_an_id(make, name, more):
    limit = {} if name == MOBA_ID else {"time_limit": 3}
    check_after_any_history(lambda: make(name, **more, **limit))


@pytest.mark.parametrize("more", [{}, {"num_envs": 2}], ids=["single", "vector"])
@pytest.mark.parametrize("name", ["Level3", "Sketch"])
def test_a_stack_of_wrappers(make, name, more):
    kinds = wrappers.vector if more else wrappers

    def build():
        noise = {"noise": 0.1, "misses": 0.1, "mirror": 0.5} if name == "Sketch" else {}
        env = make(name, time_limit=8, **more, **noise)
        env = kinds.WallDashGuard(env if noise else kinds.Awareness(env, depth_image=True))
        env = kinds.PathReward(kinds.IntrinsicReward(env, "default"))
        return kinds.CombinedOptions(env, scripted_workers())

    check_after_any_history(build)


def test_learned_awareness(make):
    check_after_any_history(lambda: wrappers.Awareness(make("Level3"), "learned"))


@pytest.mark.parametrize("thing", [(SPECTRE, 400, 128, 180), (BLUR_SPHERE, 100, 128, 0)])
def test_fuzz_among_maps_without_any(make, corridor, thing):
    wads = [corridor((IMP, 900, 128, 0)), corridor(thing)]
    assert make(maps=wads).reset(seed=1)[1]["map"] == "corridor0"
    check_after_any_history(lambda: make(maps=wads[::-1]), firing=0.1)


def test_a_scripted_map(make):
    check_after_any_history(lambda: make(maps=Path(vizdoom.scenarios_path, "take_cover.wad")))


def test_a_death_that_ends_the_history_of_a_competition(make, corridor):
    arena = corridor(*[(9, 300, y, 180) for y in range(40, 240, 45)])
    fresh, used = (make("Competition", maps=arena, skill=5) for _ in range(2))
    used.reset(seed=0)
    while used.step([0, 0, 1, 1, 0, 0, 0])[1] == 0:
        pass
    assert data_equivalence(play(used, 1, 8, 1), play(fresh, 1, 8, 1), exact=True)


def test_shipped_maps_show_fuzz_only_where_the_engine_is_told():
    for entry in map_sets.shipped_manifest():
        game_map = map_sets.GameMap(entry["name"], entry["sha256"], entry["preset"])
        assert shows_fuzz(game_map) == bool(
            map_sets.contents_of(game_map).thing_types & things.FUZZY
        )


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_of_an_unseeded_env_draw_their_own_episodes(make, duplicate):
    parallel = MobaParallelEnv()
    parallel.reset()
    assert len({duplicate(parallel).reset()[1]["blue"]["seed"] for _ in range(3)}) == 3
    parallel.reset(seed=0)
    assert len({duplicate(parallel).reset()[1]["blue"]["seed"] for _ in range(3)}) == 1
    moba = make(MOBA_ID, num_envs=1)
    assert len({duplicate(moba).reset()[1]["seed"].item() for _ in range(3)}) == 3
    for name in ("Level1", "Sketch"):
        first, second = copies = [duplicate(envs) for envs in [make(name, num_envs=1)] * 2]
        for envs in copies:
            envs.reset()
            envs.close()
        assert first.episode_seed != second.episode_seed
