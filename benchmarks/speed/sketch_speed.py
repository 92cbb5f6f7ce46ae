"""The sketch against ViZDoom: stepping alone, and feeding a learner."""

import contextlib
import dataclasses
import time
import warnings
from typing import Any

import gymnasium as gym

from doom_hrl_envs.benchmarks.speed import timer
from doom_hrl_envs.benchmarks.speed.timer import (
    scaled,
    single_runner,
    time_side_by_side,
    vector_runner,
)
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.registration import SKETCH_ID
from doom_hrl_envs.core.tiers import PAPER_LEVELS
from doom_hrl_envs.doom.maps.unmodelled import UnmodelledWarning
from doom_hrl_envs.wrappers import Awareness, vector

_SKETCH_ENVS = 1024


def measure_sketch(scale: float) -> dict[str, Any]:
    """Random buttons on the 100 training maps, in episodes of at most 30 s."""
    task: dict[str, Any] = {"level": PAPER_LEVELS, "time_limit": 30}
    with contextlib.ExitStack() as stack:
        one, every = (
            stack.enter_context(
                contextlib.closing(gym.make_vec(SKETCH_ID, _SKETCH_ENVS, threads=n, **task))
            )
            for n in (1, None)
        )
        with timer.one_core():
            real = stack.enter_context(Awareness(gym.make("StarDoom-Level1-v0", **task)))
            rates = time_side_by_side(
                {
                    "sketch, one core": vector_runner(one, scaled(30, scale)),
                    "ViZDoom with Awareness, one core": single_runner(real, scaled(600, scale)),
                }
            )
        rates |= time_side_by_side({"sketch, all cores": vector_runner(every, scaled(30, scale))})
    sketch, engine, _ = rates.values()
    return {"steps_per_second": rates, "sketch_over_vizdoom": round(sketch / engine, 1)}


def measure_quests(scale: float) -> dict[str, Any]:
    """The same on Quest's training maps, on one core, with and without the spatial memory."""
    task: dict[str, Any] = {"level": "quest", "time_limit": 30}
    with contextlib.ExitStack() as stack, timer.one_core(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UnmodelledWarning)
        bare, inner = (gym.make_vec(SKETCH_ID, _SKETCH_ENVS, threads=1, **task) for _ in range(2))
        real = stack.enter_context(Awareness(gym.make("StarDoom-Quest-v0", **task)))
        steps = scaled(30, scale)
        rates = time_side_by_side(
            {
                "sketch": vector_runner(bare, steps),
                "sketch with SpatialMemory": vector_runner(
                    vector.SpatialMemory(inner, threads=1), steps
                ),
                "ViZDoom with Awareness": single_runner(real, scaled(600, scale)),
            }
        )
    sketch, remembering, engine = rates.values()
    return {
        "steps_per_second": rates,
        "sketch_over_vizdoom": round(sketch / engine, 1),
        "memory_over_sketch": round(remembering / sketch, 2),
    }


def measure_training(scale: float) -> dict[str, Any]:
    """`stardoom train ppo`'s loop with its default settings, after three updates to warm up."""
    with checks.needs_extra("agents", "timing the learner"):
        from doom_hrl_envs.agents.ppo.algorithm import PPO, PpoConfig
        from doom_hrl_envs.agents.rl.devices import one_thread, reuse_memory
        from doom_hrl_envs.agents.training.doom_stages import plan_stages
        from doom_hrl_envs.agents.training.doom_task import DoomTask
        from doom_hrl_envs.agents.training.trainer import iterate

    config, rates, updates = PpoConfig(), {}, scaled(30, scale)
    (task := DoomTask(config)).check()
    reuse_memory()
    for stage in plan_stages(config, config.steps):
        # One spare update, so that every timed one has a rollout under way beside it.
        stage = dataclasses.replace(stage, iterations=updates + 4)
        with one_thread(), contextlib.closing(task.training_envs(stage, None)) as envs:
            (learner := PPO(config, task)).prepare()
            loop = iterate(learner, envs, stage, 0, 0)
            times = [time.perf_counter() for _ in loop]
        seconds = times[2 + updates] - times[2]
        rates[f"PPO in the {stage.name}"] = round(updates * stage.envs * config.rollout / seconds)
    sketch, engine = rates.values()
    return {"steps_per_second": rates, "sketch_over_vizdoom": round(sketch / engine, 1)}
