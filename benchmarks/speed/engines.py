"""The Doom envs and the wrapper stack, against ViZDoom without them."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.benchmarks.speed import stock_envs, timer
from doom_hrl_envs.benchmarks.speed.timer import (
    scaled,
    single_runner,
    time_side_by_side,
    vector_runner,
)
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.maps.map_sets import shipped_maps
from doom_hrl_envs.doom.settings import DoomSettings, make_settings
from doom_hrl_envs.wrappers import Awareness, IntrinsicReward, WallDashGuard

ENV_ID, VECTOR_ENVS = "StarDoom-Level3-v0", 8
_EPISODE_STEPS = 150
_FIRST_FRAME = f"""
import time, gymnasium, doom_hrl_envs
start = time.perf_counter()
gymnasium.make("{ENV_ID}").reset(seed=0)
print(time.perf_counter() - start)
"""


@contextlib.contextmanager
def on_maps(
    count: int = 1, **arguments: Any
) -> Iterator[tuple[DoomSettings, Path, contextlib.ExitStack]]:
    """Works in a scratch folder, as ViZDoom's own envs write into the working one."""
    settings = make_settings(maps=shipped_maps("level3")[:count], **arguments)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.ExitStack() as stack,
    ):
        # Engines that start together race to make this folder, and the losers exit.
        Path("_vizdoom").mkdir()
        yield settings, stock_envs.write_config(Path(folder), settings), stack


def measure_envs(scale: float) -> dict[str, Any]:
    single_steps, vector_steps = scaled(1000, scale), scaled(150, scale)
    with on_maps() as (settings, config, stack):
        # First, as it forks.
        stock = gym.vector.AsyncVectorEnv(
            [lambda: stock_envs.StockEnv(config, settings)] * VECTOR_ENVS
        )
        envs: dict[str, Any] = {
            "ViZDoom's env in AsyncVectorEnv": stock,
            "our vector env": gym.make_vec(ENV_ID, VECTOR_ENVS, maps=settings.maps),
            "ViZDoom's env": stock_envs.StockEnv(config, settings),
            "our env": gym.make(ENV_ID, maps=settings.maps),
        }
        runners = {}
        for name, env in envs.items():
            stack.callback(env.close)
            is_vector = isinstance(env, gym.vector.VectorEnv)
            runners[name] = (
                vector_runner(env, vector_steps) if is_vector else single_runner(env, single_steps)
            )
        if pool := stock_envs.envpool_runner(config, settings, VECTOR_ENVS, vector_steps):
            runners["EnvPool"] = pool
        rates = time_side_by_side(runners)
        pids = [game.engine.pid for game in envs["our vector env"].games]
        share = timer.share_of_cpu(pids, runners["our vector env"])
    command = [sys.executable, "-c", _FIRST_FRAME]
    waits = [float(subprocess.check_output(command)) for _ in range(1 + scaled(5, scale))]
    return {
        "steps_per_second": rates,
        "single_over_vizdoom": round(rates["our env"] / rates["ViZDoom's env"], 2),
        "vector_over_async": round(
            rates["our vector env"] / rates["ViZDoom's env in AsyncVectorEnv"], 2
        ),
        "engines_share_of_cpu": round(share, 2),
        "seconds_to_first_frame": round(statistics.median(waits[1:]), 2),
    }


def measure_episodes(scale: float) -> dict[str, Any]:
    """Episodes of at most 150 steps, each on a map drawn from 20. Both play the same ones."""
    task: dict[str, Any] = {"time_limit": _EPISODE_STEPS * 4 / TICS_PER_SECOND}
    with on_maps(20, **task) as (settings, config, stack):
        stock = gym.vector.AsyncVectorEnv(
            [lambda: stock_envs.StockEnv(config, settings)] * VECTOR_ENVS
        )
        stack.callback(stock.close)
        ours = gym.make_vec(ENV_ID, VECTOR_ENVS, maps=settings.maps, **task)
        stack.callback(ours.close)
        envs = {"ViZDoom's env in AsyncVectorEnv": stock, "our vector env": ours}
        steps = scaled(_EPISODE_STEPS + 1, scale)
        rates = time_side_by_side({name: vector_runner(env, steps) for name, env in envs.items()})
    theirs, own = rates.values()
    return {"steps_per_second": rates, "vector_over_async": round(own / theirs, 2)}


def measure_wrappers(scale: float) -> dict[str, Any]:
    """The raw engine replays the seeds and the buttons that the stack has just played."""
    steps, rng = scaled(600, scale), np.random.default_rng(0)
    with on_maps() as (settings, config, stack):
        env: Any = IntrinsicReward(WallDashGuard(Awareness(gym.make(ENV_ID, maps=settings.maps))))
        game = stock_envs.raw_engine(config)
        stack.callback(env.close)
        stack.callback(game.close)
        env.reset(seed=0)
        played: list[Any] = [env.unwrapped.episode_seed]

        def run_stack() -> int:
            for buttons in timer.random_buttons(rng, steps):
                _, _, terminated, truncated, info = env.step(buttons)
                played.append(info["action_taken"].tolist())
                if terminated or truncated:
                    env.reset()
                    played.append(env.unwrapped.episode_seed)
            return steps

        def run_raw() -> int:
            for entry in played:
                if isinstance(entry, list):
                    game.make_action(entry, settings.frame_skip)
                else:
                    game.set_seed(entry)
                    game.new_episode()
                game.get_state()
            played.clear()
            return steps

        rates = time_side_by_side(
            {"awareness, guard and rewards": run_stack, "raw engine": run_raw}
        )
    full, raw = rates.values()
    return {"steps_per_second": rates, "stack_over_raw": round(full / raw, 2)}
