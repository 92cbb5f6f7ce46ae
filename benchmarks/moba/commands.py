"""What `stardoom evaluate`, `demo` and `play` do for the MOBA."""

import contextlib
import itertools
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from doom_hrl_envs import checks
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.batching import unbatch
from doom_hrl_envs.benchmarks.moba import keyboard
from doom_hrl_envs.benchmarks.moba.evaluation import (
    play_matches,
    summarise,
    summarise_by,
)
from doom_hrl_envs.benchmarks.video import write_video
from doom_hrl_envs.machine import describe_machine
from doom_hrl_envs.moba.catalog import HEROES, Hero
from doom_hrl_envs.moba.drawing import draw_match
from doom_hrl_envs.moba.opponents import load_opponent
from doom_hrl_envs.moba.screen import FRAMES_PER_STEP, RENDER_FPS
from doom_hrl_envs.moba.simulator import Setup, Simulator, match_seed
from doom_hrl_envs.moba.state import OUTCOMES
from doom_hrl_envs.moba.vector import MobaVectorEnv
from doom_hrl_envs.progress import progress_bar
from doom_hrl_envs.window import Window

MAX_EPISODES = 1_000_000
DEMO_SPEED, VERDICT_SECONDS = 4, 2


def evaluate(
    agent: Agent,
    agent_name: str,
    *,
    episodes: int,
    opponent: str,
    seed: int,
    hero: Hero | None = None,
    opponent_hero: Hero | None = None,
) -> dict[str, Any]:
    """Play `episodes` matches, print the table, and return the JSON file's content."""
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    checks.whole_number("seed", seed, 0)
    Setup.of(hero, opponent_hero, None)  # refuses a wrong hero before any match is played
    pools = [HEROES if choice is None else (choice,) for choice in (hero, opponent_hero)]
    pairings = list(itertools.product(pools[0], pools[1]))
    played = []
    with progress_bar("matches", episodes) as bar:
        for numbered in play_matches(agent, opponent, pairings, episodes, seed):
            played.append(numbered)
            bar(advance=1)
    matches = [match for _, match in sorted(played)]
    result = {
        "format": "stardoom-moba-evaluation",
        "version": 1,
        "env": "StarMOBA-1v1-v0",
        "agent": agent_name,
        "opponent": str(opponent),
        "seed": seed,
        "machine": describe_machine(),
        "summary": summarise(matches),
        "heroes": summarise_by(matches, "hero"),
        "pairings": summarise_by(matches, "hero", "opponent_hero"),
        "episodes": matches,
    }
    _print_evaluation(result)
    return result


def _print_evaluation(result: dict[str, Any]) -> None:
    table = Table("hero", "against", "matches", "win rate (95%)", "draws", "K/D (95%)")
    for rows in (result["pairings"], result["heroes"], [result["summary"]]):
        for row in rows:
            table.add_row(
                row.get("hero", "all"),
                row.get("opponent_hero", "all"),
                str(row["matches"]),
                "{:.0%} ({:.0%}-{:.0%})".format(row["win_rate"], *row["win_rate_interval"]),
                f"{row['draw_rate']:.0%}",
                "{:.2f} ({:.2f}-{:.2f})".format(row["kd"], *row["kd_interval"]),
            )
        table.add_section()
    print(f"{result['agent']} against {result['opponent']}")
    Console().print(table)


def demo(
    agent: Agent,
    *,
    out: Path,
    opponent: str,
    seed: int,
    hero: Hero | None = None,
    opponent_hero: Hero | None = None,
) -> dict[str, Any]:
    """Write one match as a video at four times its speed, with the agent as blue."""
    bare = MobaVectorEnv(
        hero=hero,
        opponent=opponent,
        opponent_hero=opponent_hero,
        side="blue",
        render_mode="rgb_array",
    )
    fps = RENDER_FPS * DEMO_SPEED
    with contextlib.closing(agent.attach(bare)) as envs, write_video(out, fps) as add_frame:
        observations, info = envs.reset(seed=seed)
        agent.begin(0, seed)
        while info["outcome"][0] == "running":
            add_frame(bare.render()[0])
            observations, _, _, _, info = envs.step(agent.act(observations, info))
        for _ in range(fps * VERDICT_SECONDS):
            add_frame(bare.render()[0])
    return unbatch(info, 0)


def play(
    *, opponent: str, seed: int | None, hero: Hero | None = None, opponent_hero: Hero | None = None
) -> None:
    """A person plays blue for one match, and sees only what blue sees."""
    game = Simulator(1, load_opponent(opponent, is_batched=False))
    game.start(0, match_seed(seed, np.random.default_rng()), Setup.of(hero, opponent_hero, "blue"))
    observations, reports = game.look()
    match, fps = game.matches[0], RENDER_FPS * FRAMES_PER_STEP
    with contextlib.closing(Window("StarMOBA", fps)) as window:
        print(keyboard.HELP)
        while not window.closed and not match["over"]:
            action = keyboard.keys_to_action(window.keys(), observations[0])
            observations, reports = game.step(action)
            for frame in range(FRAMES_PER_STEP):
                window.show(draw_match(match, 0, (frame + 1) / FRAMES_PER_STEP))
        ending = draw_match(match)
        for _ in range(fps * VERDICT_SECONDS):
            window.show(ending)
    last = reports[0]
    outcome = OUTCOMES[last["outcome"]] if match["over"] else "quit"
    print(
        f"{outcome} after {last['seconds']:.0f} s; kills {last['kills']}, deaths {last['deaths']}"
    )
