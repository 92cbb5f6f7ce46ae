"""Decisions per second, beside CartPole's in the same run.

python -m doom_hrl_envs.benchmarks.moba.throughput benchmarks/results/moba-speed.json
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
import typer
from rich.console import Console
from rich.table import Table

from doom_hrl_envs.agents.moba_bots import BotAgent
from doom_hrl_envs.files import write_json
from doom_hrl_envs.machine import describe_machine
from doom_hrl_envs.moba.threads import MATCHES_PER_THREAD, share_out
from doom_hrl_envs.moba.vector import MobaVectorEnv

# Runs take turns in this many rounds, so that a busy spell of the machine slows them alike.
ROUNDS = 12
# Plays some steps and returns the seconds that the env took.
Run = Callable[[int], float]


def _bot_for(envs: MobaVectorEnv) -> BotAgent:
    agent = BotAgent("normal")
    agent.attach(envs)
    for slot in range(envs.num_envs):
        agent.begin(slot, slot)
    return agent


def _positions() -> list[dict[str, Any]]:
    """States from all phases of some matches. An opening has few units and would flatter us."""
    envs = MobaVectorEnv(16, opponent="normal")
    agent, states = _bot_for(envs), []
    observations, info = envs.reset(seed=0)
    for step in range(2400):
        observations, _, _, _, info = envs.step(agent.act(observations, info))
        if step % 75 == 0:
            states += envs.get_state()
    return states


def _moba(num_envs: int, threads: int, positions: list[dict[str, Any]]) -> Run:
    """`normal` against `normal`. Choosing our side's actions is not timed."""
    envs = MobaVectorEnv(num_envs, opponent="normal", threads=threads)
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


def speed(*, sizes: Sequence[int] = (4096, 1024, 64), decisions: int = 600_000) -> dict[str, Any]:
    """Print and return the rates for each batch size. The first size gives the two ratios."""
    positions = _positions()
    runs = {}  # (env, envs, threads) -> (run, steps per round)
    for size in sizes:
        steps = max(decisions // size // ROUNDS, 1)
        for threads in (1, 2) if size >= 2 * MATCHES_PER_THREAD or size == sizes[0] else (1,):
            runs["StarMOBA-1v1-v0", size, threads] = (_moba(size, threads, positions), steps)
        runs["CartPole-v1", size, 1] = (_cartpole(size), max(steps // 6, 1))
    seconds, hashing = dict.fromkeys(runs, 0.0), np.zeros(2)
    for _ in range(ROUNDS):
        for key, (run, steps) in runs.items():
            seconds[key] += run(steps)
        hashing += _time_hashing(1), _time_hashing(2)
    rates = {key: round(key[1] * ROUNDS * runs[key][1] / seconds[key]) for key in runs}

    table = Table("env", "envs", "threads", "decisions/s")
    for key, rate in rates.items():
        table.add_row(*map(str, key), f"{rate:,}")
    Console().print(table)
    one, two, cartpole, *_ = rates.values()
    print(f"one thread: {one / cartpole:.2f}x CartPole; two threads: {two / one:.2f}x one")
    print(f"on this machine two threads hash {hashing[0] / hashing[1]:.2f}x as fast as one")
    return {
        "format": "stardoom-moba-speed",
        "version": 1,
        "machine": describe_machine(),
        "runs": [
            {"env": env, "num_envs": count, "threads": threads, "decisions_per_second": rate}
            for (env, count, threads), rate in rates.items()
        ],
        "one_thread_over_cartpole": round(one / cartpole, 2),
        "two_threads_over_one": round(two / one, 2),
        "hashing_two_threads_over_one": round(float(hashing[0] / hashing[1]), 2),
    }


def main(out: Annotated[Path, typer.Argument(help="the JSON file to write")]) -> None:
    """Time the MOBA and CartPole."""
    write_json(out, speed())


if __name__ == "__main__":
    typer.run(main)
