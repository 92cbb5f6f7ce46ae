"""Decisions per second, beside CartPole's in the same run.

python -m doom_hrl_envs.benchmarks.moba.throughput benchmarks/results/moba-speed.json
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer
from rich.console import Console
from rich.table import Table

from doom_hrl_envs.agents.moba_bots import BotAgent
from doom_hrl_envs.benchmarks.machine import describe_machine
from doom_hrl_envs.files import write_json
from doom_hrl_envs.moba.vector import MobaVectorEnv

# Runs take turns in this many rounds, so that a busy spell of the machine slows them alike.
ROUNDS = 24
# Plays some steps and returns the seconds that the env took.
Run = Callable[[int], float]


def _moba(num_envs: int, threads: int) -> Run:
    """`normal` against `normal`. Choosing our side's actions is not timed."""
    envs, agent = MobaVectorEnv(num_envs, opponent="normal", threads=threads), BotAgent("normal")
    agent.attach(envs)
    for slot in range(num_envs):
        agent.begin(slot, slot)
    observations, info = envs.reset(seed=0)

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


def speed(*, num_envs: int = 1024, steps: int = 2400) -> dict[str, Any]:
    """Print and return the rates. The default steps cover ten game minutes: whole matches."""
    turn, few = max(steps // ROUNDS, 1), min(64, num_envs)
    # (env, envs, threads) -> (run, steps per round)
    runs = {
        ("StarMOBA-1v1-v0", num_envs, 1): (_moba(num_envs, 1), turn),
        ("StarMOBA-1v1-v0", num_envs, 2): (_moba(num_envs, 2), turn),
        ("CartPole-v1", num_envs, 1): (_cartpole(num_envs), max(turn // 10, 1)),
        ("StarMOBA-1v1-v0", few, 1): (_moba(few, 1), turn),
        ("CartPole-v1", few, 1): (_cartpole(few), turn),
        ("StarMOBA-1v1-v0", 1, 1): (_moba(1, 1), turn),
    }
    for run, _ in runs.values():
        run(2)  # compiles
    seconds = dict.fromkeys(runs, 0.0)
    for _ in range(ROUNDS):
        for key, (run, count) in runs.items():
            seconds[key] += run(count)
    rates = {key: round(key[1] * ROUNDS * runs[key][1] / seconds[key]) for key in runs}

    table = Table("env", "envs", "threads", "decisions/s")
    for key, rate in rates.items():
        table.add_row(*map(str, key), f"{rate:,}")
    Console().print(table)
    one, two, cartpole, *_ = rates.values()
    print(f"one thread: {one / cartpole:.2f}x CartPole; two threads: {two / one:.2f}x one")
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
    }


def main(out: Annotated[Path, typer.Argument(help="the JSON file to write")]) -> None:
    """Time the MOBA and CartPole."""
    write_json(out, speed())


if __name__ == "__main__":
    typer.run(main)
