"""Every id and wrapper stack: observations, rewards, flags and `info`, over several episodes."""

import numpy as np
import pytest
from gymnasium import spaces

from doom_hrl_envs import wrappers
from doom_hrl_envs.agents import scripted_workers
from doom_hrl_envs.core.registration import ENVS, MOBA_ID, MOBA_IDS
from doom_hrl_envs.moba import MobaParallelEnv

# Mostly forward, so that a player meets walls, doors and monsters.
DOOM_CHANCES = [0.1, 0.1, 0.85, 0.25, 0.1, 0.2, 0.2]
# name -> (the wrappers from the inside out, with their arguments)
DOOM_STACKS = {
    "awareness": (),
    "guard": (("WallDashGuard",),),
    "intrinsic": (("IntrinsicReward", "default"),),
    "path": (("PathReward",),),
    "options": (("WallDashGuard",), ("IntrinsicReward",), ("CombinedOptions", scripted_workers())),
    **{view: (("AwarenessView",), ("ActionView", view)) for view in ("discrete", "one_button")},
    **{view: (("ActionView", view),) for view in ("multi_discrete", "tuple")},
}
MOBA_STACKS = {
    "curriculum": (("RewardCurriculum", {"steps": [30, 60]}),),
    "multi_discrete": (("ActionView", "multi_discrete"),),
}


def draw(space, rng):
    """Not `space.sample`, whose numbers may change with Gymnasium."""
    if isinstance(space, spaces.Tuple):
        return tuple(draw(part, rng) for part in space)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return rng.integers(space.nvec if hasattr(space, "nvec") else space.n)
    chances = DOOM_CHANCES if space.shape[-1] == 7 else 0.3
    return (rng.random(space.shape) < chances).astype(np.int8)


def trajectory(env, steps):
    rng, results = np.random.default_rng(0), [env.reset(seed=7)]
    for _ in range(steps):
        results.append(env.step(draw(env.action_space, rng)))
        if not hasattr(env, "num_envs") and any(results[-1][2:4]):
            results.append(env.reset())
    return [(*result[:-1], as_first_released(result[-1])) for result in results]


def as_first_released(info):
    """An `info` without the keys that came later, which have tests of their own."""
    return {
        key: as_first_released(value) if key == "final_info" else value
        for key, value in info.items()
        if key.lstrip("_") not in ("achievements", "is_success")
    }


def build(make, env_id, form, stack=(), **arguments):
    if env_id not in MOBA_IDS:
        arguments = {"time_limit": 5} | arguments
    if form != "single":
        arguments |= {"num_envs": 2, "autoreset_mode": form}
    env = make(env_id, **arguments)
    for name, *given in stack:
        env = getattr(wrappers if form == "single" else wrappers.vector, name)(env, *given)
    return env


@pytest.mark.parametrize("env_id", ENVS)
def test_first_episode(make, golden, digest, env_id):
    found = digest(trajectory(build(make, env_id, "single"), 40))
    assert found == golden(found)


@pytest.mark.parametrize("form", ["single", "next_step", "same_step"])
@pytest.mark.parametrize("env_id", ENVS)
def test_id(make, golden, digest, env_id, form):
    found = digest(trajectory(build(make, env_id, form), 2500 if env_id in MOBA_IDS else 100))
    assert found == golden(found)


@pytest.mark.parametrize("form", ["single", "same_step"])
@pytest.mark.parametrize("stack", DOOM_STACKS)
@pytest.mark.parametrize("name", ["Level3", "Sketch"])
def test_doom_stack(make, golden, digest, name, stack, form):
    layers = (("Awareness",),) * (name != "Sketch") + DOOM_STACKS[stack]
    found = digest(trajectory(build(make, f"StarDoom-{name}-v0", form, layers), 100))
    assert found == golden(found)


@pytest.mark.parametrize("form", ["single", "same_step"])
@pytest.mark.parametrize(
    ("name", "stack", "arguments"),
    [
        pytest.param("Level3", [("PixelView",)], {}, id="pixels"),
        pytest.param("Quest", [("Awareness",), ("PathReward",)], {}, id="quest"),
        pytest.param("Sketch", [("IntrinsicReward",)], {"level": "quest"}, id="sketched_quest"),
        pytest.param(
            "Sketch",
            [("WallDashGuard",), ("IntrinsicReward", "default"), ("PathReward",)],
            {"mirror": 0.5, "random_start": 0.5, "noise": 0.1, "misses": 0.1},
            id="randomised",
        ),
    ],
)
def test_other_stack(make, golden, digest, name, stack, arguments, form):
    found = digest(trajectory(build(make, f"StarDoom-{name}-v0", form, stack, **arguments), 100))
    assert found == golden(found)


@pytest.mark.parametrize("form", ["single", "same_step"])
@pytest.mark.parametrize("source", ["learned", "learned-v1"])
def test_learned_awareness(make, golden, source, form):
    """By its mean, as a network's last bits depend on the processor."""
    env = build(make, "StarDoom-Level3-v0", form, [("Awareness", source)])
    vectors = np.array([result[0]["awareness"] for result in trajectory(env, 30)], float)
    found = vectors.reshape(-1, vectors.shape[-1]).mean(0).round(6).tolist()
    assert found == pytest.approx(golden(found), abs=1e-4)


@pytest.mark.parametrize("form", ["single", "same_step"])
@pytest.mark.parametrize("stack", MOBA_STACKS)
def test_moba_stack(make, golden, digest, stack, form):
    found = digest(trajectory(build(make, MOBA_ID, form, MOBA_STACKS[stack]), 300))
    assert found == golden(found)


def test_pettingzoo(golden, digest):
    env, rng = MobaParallelEnv(), np.random.default_rng(0)
    results = [env.reset(seed=7)[0]]
    for _ in range(300):
        results += env.step({agent: draw(env.action_space(agent), rng) for agent in env.agents})[:4]
    assert digest(results) == golden(digest(results))
