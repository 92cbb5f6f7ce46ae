"""Routes, awareness and the expert on Freedoom's 68 levels.

python -m doom_hrl_envs.benchmarks.studies.freedoom levels benchmarks/results
python -m doom_hrl_envs.benchmarks.studies.freedoom expert benchmarks/results --monsters 0
python -m doom_hrl_envs.benchmarks.studies.freedoom expert benchmarks/results --skill 1
python -m doom_hrl_envs.benchmarks.studies.freedoom table benchmarks/results
"""

import contextlib
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import typer

from doom_hrl_envs.agents.scripted.expert.agent import ExpertAgent
from doom_hrl_envs.benchmarks.reports.table_formats import markdown_table
from doom_hrl_envs.core.files import write_json
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.tiers import FREEDOOM
from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND
from doom_hrl_envs.doom.level.arrays import UNREACHED
from doom_hrl_envs.doom.level.builder import level_of
from doom_hrl_envs.doom.level.map_cache import stored_files
from doom_hrl_envs.doom.level.moving.courses import course_of
from doom_hrl_envs.doom.maps.map_sets import GameMap, shipped_maps
from doom_hrl_envs.doom.maps.unmodelled import geometry_gaps
from doom_hrl_envs.doom.settings import own_tic_limit
from doom_hrl_envs.wrappers import Awareness

FORMAT = "stardoom-freedoom"
# An episode with no new ground, kill or subgoal for this long is ended, and counts as failed.
_STALLED_SECONDS, _SQUARE = 90, 96
app = typer.Typer(add_completion=False)


@app.command()
def levels(folder: Path) -> None:
    """Each level's route, what is not modelled in it, and the CPU seconds until it is ready."""
    # So that no level's time includes loading the compiled code.
    _level(shipped_maps(FREEDOOM.name)[1])
    _write(folder / "freedoom-levels.json", {}, _level)


@app.command()
def expert(folder: Path, monsters: float = 1.0, skill: int = 3, seed: int = 0) -> None:
    """One episode on each level, from a pistol start."""
    settings = {"monsters": monsters, "skill": skill}
    path = folder / f"freedoom-expert-monsters{monsters:g}-skill{skill}.json"
    _write(path, settings | {"seed": seed}, lambda one: _episode(one, settings, seed))


@app.command()
def table(folder: Path) -> None:
    """In Markdown."""
    names = ("levels", "expert-monsters0-skill3", "expert-monsters1-skill1")
    files = [json.loads((folder / f"freedoom-{name}.json").read_text())["levels"] for name in names]
    rows = [["level", "minutes allowed", "route", "subgoals", "no monsters", "skill 1"]]
    for level, *episodes in zip(*files, strict=True):
        route = [f"{level['route']:,}", str(level["subgoals"])] if level["route"] else ["-", "-"]
        ends = [
            f"{e['seconds']:.0f} s" if e["outcome"] == "exit" else e["outcome"] for e in episodes
        ]
        route[0] += "+" * (level["route"] == UNREACHED - 1)
        rows.append([level["level"], f"{level['time_limit'] / 60:g}", *route, *ends])
    counts = [sum(bool(level["route"]) for level in files[0]), ""]
    counts += [sum(one["outcome"] == "exit" for one in episodes) for episodes in files[1:]]
    print(markdown_table([*rows, [f"of {len(files[0])}", "", *map(str, counts)]]), end="")


def _write(path: Path, settings: dict[str, Any], measure: Callable[[GameMap], dict]) -> None:
    rows = []
    for game_map in shipped_maps(FREEDOOM.name):
        found = measure(game_map)
        rows.append({"level": game_map.name, "sha256": game_map.sha256} | found)
        print(game_map.name, json.dumps(found), flush=True)
    header = {"format": FORMAT, "version": 1, "machine": describe_machine()}
    write_json(path, header | settings | {"levels": rows})


def _level(game_map: GameMap) -> dict[str, Any]:
    for path in stored_files(game_map):
        path.unlink()
    seconds = []
    for _ in range(2):
        course_of.cache_clear()
        level_of.cache_clear()
        start = time.process_time()
        with Awareness(gym.make(FREEDOOM.env_id, level=game_map.name), version=2) as env:
            observation, info = env.reset(seed=0)
            seconds.append(round(time.process_time() - start, 2))
            route, is_aware = env.path_distance, True
            for _ in range(10):
                is_aware &= (
                    bool(observation["awareness"].any()) and observation in env.observation_space
                )
                observation = env.step([0, 0, 1, 1, 0, 0, 0])[0]
    return {
        "time_limit": own_tic_limit(game_map) / TICS_PER_SECOND,
        "has_awareness": is_aware,
        "not_modelled": geometry_gaps(game_map),
        "route": None if route == UNREACHED or math.isinf(route) else round(route),
        "subgoals": info["subgoals_total"],
        "blocker": str(course_of(game_map).blocker),
        "first_seconds": seconds[0],
        "later_seconds": seconds[1],
    }


def _episode(game_map: GameMap, settings: dict[str, Any], seed: int) -> dict[str, Any]:
    if str(course_of(game_map).blocker):
        return {"outcome": "no route"}
    arguments = {"level": game_map.name, "autoreset_mode": "disabled", **settings}
    agent, seen, last_news = ExpertAgent(), set(), 0.0
    with contextlib.closing(agent.attach(gym.make_vec(FREEDOOM.env_id, 1, **arguments))) as envs:
        observations, infos = envs.reset(seed=seed)
        agent.begin(0, seed)
        while (
            infos["outcome"][0] == "running" and infos["seconds"][0] < last_news + _STALLED_SECONDS
        ):
            observations, *_, infos = envs.step(agent.act(observations, infos))
            x, y = envs.unwrapped.poses()[1][["x", "y"]][0].item()  # type: ignore[attr-defined]
            mark = (x // _SQUARE, y // _SQUARE, infos["kills"][0], infos["subgoals"][0])
            last_news = last_news if mark in seen else infos["seconds"][0]
            seen.add(mark)
    facts = {name: infos[name][0].item() for name in ("seconds", "kills", "subgoals")}
    return {"outcome": infos["outcome"][0].replace("running", "stalled")} | facts


if __name__ == "__main__":
    app()
