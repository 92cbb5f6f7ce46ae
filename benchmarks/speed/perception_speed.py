"""Learned awareness against the plain env, and StarNet against the game's clock."""

import contextlib
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.benchmarks.speed import timer
from doom_hrl_envs.benchmarks.speed.engines import ENV_ID, VECTOR_ENVS
from doom_hrl_envs.benchmarks.speed.timer import (
    scaled,
    single_runner,
    time_side_by_side,
    vector_runner,
)
from doom_hrl_envs.doom.maps.map_sets import shipped_maps
from doom_hrl_envs.wrappers import Awareness, vector


def measure_perception(scale: float) -> dict[str, Any]:
    maps, steps = shipped_maps("level3")[:1], scaled(200, scale)
    with contextlib.ExitStack() as stack:

        def opened(env: Any) -> Any:
            return stack.enter_context(contextlib.closing(env))

        single = [opened(gym.make(ENV_ID, maps=maps)) for _ in range(2)]
        batched = [opened(gym.make_vec(ENV_ID, VECTOR_ENVS, maps=maps)) for _ in range(2)]
        runners = {
            "one env": single_runner(single[0], steps),
            "one env, learned awareness": single_runner(Awareness(single[1], "learned"), steps),
            "vector env": vector_runner(batched[0], scaled(40, scale)),
            "vector env, learned awareness": vector_runner(
                vector.Awareness(batched[1], "learned"), scaled(40, scale)
            ),
        }
        runners["starnet, vector env"] = _starnet_runner(
            opened(gym.make_vec(ENV_ID, VECTOR_ENVS, maps=maps)), scaled(20, scale)
        )
        rates = time_side_by_side(runners)
        with timer.one_core():
            envs = opened(gym.make_vec(ENV_ID, 1, maps=maps))
            rates |= time_side_by_side(
                {"starnet, one core": _starnet_runner(envs, scaled(50, scale))}
            )
    one, one_learned, many, many_learned, _, starnet = rates.values()
    return {
        "steps_per_second": rates,
        "single_over_plain": round(one_learned / one, 3),
        "vector_over_plain": round(many_learned / many, 3),
        "starnet_over_real_time": round(starnet / envs.metadata["render_fps"], 1),
    }


def _starnet_runner(bare: Any, steps: int) -> timer.Runner:
    agent = load_agent("starnet")
    envs = agent.attach(bare)
    observations, infos = envs.reset(seed=0)

    def run() -> int:
        nonlocal observations, infos
        for _ in range(steps):
            for slot in np.flatnonzero(infos["seconds"] == 0).tolist():
                agent.begin(slot, slot)
            observations, _, _, _, infos = envs.step(agent.act(observations, infos))
        return steps * envs.num_envs

    return run
