"""The MOBA's decisions per second, beside CartPole's in the same run."""

import hashlib
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.benchmarks.speed.timer import ROUNDS, scaled
from doom_hrl_envs.core.threads import share_out
from doom_hrl_envs.moba.simulator import MATCHES_PER_THREAD
from doom_hrl_envs.moba.vector import MobaVectorEnv

_SIZES = (4096, 1024, 64)
_TEN = {"hero": "all", "opponent_hero": "all"}
# Each is timed with the second size, on one thread.
_GAMES: dict[str, dict[str, Any]] = {"ten heroes": _TEN, "version 1": _TEN | {"version": 1}}
# Plays some steps and returns the seconds that the env took.
Run = Callable[[int], float]


def _bot_for(envs: MobaVectorEnv) -> MobaAgent:
    agent = MobaAgent("normal")
    agent.attach(envs)
    for slot in range(envs.num_envs):
        agent.begin(slot, slot)
    return agent


def _positions(steps: int, **game: Any) -> list[dict[str, Any]]:
    """States from all phases of some matches. An opening has few units and would flatter us."""
    envs = MobaVectorEnv(16, opponent="normal", **game)
    agent, states = _bot_for(envs), []
    observations, info = envs.reset(seed=0)
    for step in range(steps):
        observations, _, _, _, info = envs.step(agent.act(observations, info))
        if step % 75 == 0:
            states += envs.get_state()
    return states


def _moba(num_envs: int, threads: int, positions: list[dict[str, Any]], **game: Any) -> Run:
    """`normal` against `normal`. Choosing our side's actions is not timed."""
    envs = MobaVectorEnv(num_envs, opponent="normal", threads=threads, **game)
    agent, picks = _bot_for(envs), np.random.default_rng(0).integers(len(positions), size=num_envs)
    envs.reset(seed=0)
    observations, info = envs.set_state([positions[pick] for pick in picks])

    def run(steps: int) -> float:
        nonlocal observations, info
        seconds = 0.0
        for _ in range(steps):
            actions = agent.act(observations, info)
            start = time.perf_counter()
            observations, _, _, _, info = envs.step(actions)
            envs.action_masks()
            seconds += time.perf_counter() - start
        return seconds

    return run


def _cartpole(num_envs: int) -> Run:
    envs = gym.make_vec("CartPole-v1", num_envs, vectorization_mode="sync")
    envs.reset(seed=0)
    envs.action_space.seed(0)

    def run(steps: int) -> float:
        actions = [envs.action_space.sample() for _ in range(steps)]
        start = time.perf_counter()
        for action in actions:
            envs.step(action)
        return time.perf_counter() - start

    return run


def _time_hashing(threads: int) -> float:
    """Work that parallelises perfectly. It shows how much of a second core the machine gives."""
    data, start = bytes(2**22), time.perf_counter()

    def hash_part(part: slice) -> None:
        for _ in range(8)[part]:
            hashlib.sha256(data)

    for _ in range(6):
        share_out(hash_part, 8, threads)
    return time.perf_counter() - start


def measure_moba(scale: float) -> dict[str, Any]:
    """The first batch size gives the two ratios."""
    positions = _positions(length := scaled(2400, min(scale, 1)))
    runs = {}  # label -> (run, envs, steps per round)
    for size in _SIZES:
        steps = scaled(50_000 // size, scale)
        for threads in (1, 2) if size >= 2 * MATCHES_PER_THREAD else (1,):
            label = f"MOBA, {size} envs, {threads} thread{'s' * (threads > 1)}"
            runs[label] = (_moba(size, threads, positions), size, steps)
        runs[f"CartPole, {size} envs"] = (_cartpole(size), size, max(steps // 6, 1))
    for name, game in _GAMES.items():
        run = _moba(size := _SIZES[1], 1, _positions(length, **game), **game)
        runs[f"MOBA, {size} envs, 1 thread, {name}"] = (run, size, scaled(50_000 // size, scale))
    seconds, hashing = dict.fromkeys(runs, 0.0), np.zeros(2)
    rounds = scaled(ROUNDS, min(scale * 10, 1))
    for _ in range(rounds):
        for label, (run, _, steps) in runs.items():
            seconds[label] += run(steps)
        hashing += _time_hashing(1), _time_hashing(2)
    rates = {
        label: round(size * steps * rounds / seconds[label])
        for label, (_, size, steps) in runs.items()
    }
    one, two, cartpole, *_ = rates.values()
    return {
        "steps_per_second": rates,
        "one_thread_over_cartpole": round(one / cartpole, 2),
        "two_threads_over_one": round(two / one, 2),
        "hashing_two_threads_over_one": round(float(hashing[0] / hashing[1]), 2),
    }
