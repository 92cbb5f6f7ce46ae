"""How closely the sketch follows ViZDoom, on validation maps.

python -m doom_hrl_envs.benchmarks.studies.fidelity benchmarks/results/sketch-fidelity.json
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
import typer
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents import load_agent
from doom_hrl_envs.agents.evaluation.episodes import Episode, Observer, play_job
from doom_hrl_envs.agents.evaluation.jobs import map_job
from doom_hrl_envs.agents.evaluation.metrics import scores
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.files import write_json
from doom_hrl_envs.core.machine import describe_machine
from doom_hrl_envs.core.registration import SKETCH_ID
from doom_hrl_envs.core.tiers import PAPER_IDS, PAPER_LEVELS
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.env import DoomEnv
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.maps.map_sets import select_maps
from doom_hrl_envs.signals import layout
from doom_hrl_envs.sketch.env import SketchEnv
from doom_hrl_envs.wrappers import Awareness, vector
from doom_hrl_envs.wrappers.offers import find, require

# 18 steps are 2.06 s.
WALK_STEPS, _HELD_STEPS = 18, 3
_VECTOR_STEPS = 6
_SIGHTED = ("enemy", "resource", "door", "switch", "signs", "on_target", "wall_dash")


@contextlib.contextmanager
def twins(**arguments: Any) -> Iterator[tuple[gym.Env, SketchEnv]]:
    """The same task in the engine and in the sketch. One seed gives both the same map and start."""
    arguments = {"split": "validation"} | arguments
    with Awareness(DoomEnv(**arguments)) as real, SketchEnv(**arguments) as sketch:
        yield real, sketch


def random_walk(seed: int) -> np.ndarray:
    """Motion buttons, mostly forward, each choice held for three steps."""
    rng = np.random.default_rng(seed)
    choices = rng.integers([18, 1, 1], size=(WALK_STEPS // _HELD_STEPS, 3))
    buttons = DOOM_ACTIONS.to_buttons(choices)
    buttons[:, 2] = rng.random(len(buttons)) < 0.75
    return buttons.repeat(_HELD_STEPS, axis=0)


def walk_both(real: Any, sketch: SketchEnv, seed: int) -> tuple[float, bool] | None:
    """The distance between the two players after a walk, and whether it lay in the open."""
    real.reset(seed=seed)
    sketch.reset(seed=seed)
    game = real.unwrapped.game
    geometry, is_open = geometry_of(game.state.game_map), True
    for buttons in random_walk(seed):
        if any(real.step(buttons)[2:4]) or any(sketch.step(buttons)[2:4]):
            return None
        x, y = game.state.variables[engine.X : engine.Y + 1]
        row, column = geometry.cell(x, y)
        # Room for the player and 16 units more, with no more than a stair's rise.
        is_open &= bool(np.ptp(geometry.floor[row - 2 : row + 3, column - 2 : column + 3]) <= 24)
    player = sketch.batch.slots["world"]["bodies"][0, 0]
    return float(np.hypot(player["x"] - x, player["y"] - y)), is_open


def position_drift(walks: int) -> dict[str, Any]:
    with twins(level="navigation", scenario="resource") as (real, sketch):
        walked = [walk_both(real, sketch, seed) for seed in range(walks)]
    drifts, is_open = np.array([walk for walk in walked if walk]).T
    return {
        name: {"walks": len(chosen)}
        | {f"p{p}": round(float(np.percentile(chosen, p)), 2) for p in (50, 90, 100)}
        for name, chosen in (
            ("open", drifts[is_open > 0]),
            ("near_obstacles", drifts[is_open == 0]),
        )
    }


def vector_error(episodes: int) -> dict[str, Any]:
    """Over the first steps of each scenario, before the monsters' own luck parts the two games."""
    pairs = []
    for scenario in ("attack", "tool", "resource"):
        with twins(level=PAPER_LEVELS, scenario=scenario) as envs:
            for seed in range(episodes):
                pairs.append([env.reset(seed=seed)[0]["awareness"] for env in envs])
                for buttons in random_walk(seed)[:_VECTOR_STEPS]:
                    results = [env.step(buttons) for env in envs]
                    if any(result[2] for result in results):
                        break
                    pairs.append([result[0]["awareness"] for result in results])
    real, sketch = np.array(pairs).swapaxes(0, 1)
    sightings = {}
    for name in _SIGHTED:
        a, b = (layout.field(vectors, name).any(axis=1) for vectors in (real, sketch))
        sightings[name] = {"both": a & b, "engine_only": a & ~b, "sketch_only": b & ~a}
    return {
        "frames": len(real),
        "mean_absolute_error": round(float(abs(real - sketch).mean()), 4),
        "by_field": {
            name: round(float(layout.field(abs(real - sketch), name).mean()), 4)
            for name in layout.FIELDS
        },
        "frames_with": {
            name: {key: int(frames.sum()) for key, frames in row.items()}
            for name, row in sightings.items()
        },
    }


def fixed_fights(episodes: int) -> dict[str, Any]:
    """Ten seconds in front of a monster, standing idle or holding attack."""
    metrics = {}
    with twins(level=PAPER_LEVELS, scenario="attack") as envs:
        for name, buttons in (
            ("idle", DOOM_ACTIONS.press()),
            ("firing", DOOM_ACTIONS.press("attack")),
        ):
            for where, env in zip(("engine", "sketch"), envs, strict=True):
                totals = np.zeros(2)
                for seed in range(episodes):
                    observation, info = env.reset(seed=seed)
                    while info["outcome"] == "running":
                        observation, *_, info = env.step(buttons)
                    totals += 100 - observation["status"][0], info["kills"]
                damage, kills = (totals / episodes).round(2).tolist()
                metrics[f"{name}, {where}"] = {
                    "episodes": episodes,
                    "damage_taken": damage,
                    "kills": kills,
                }
    return metrics


class _Wounds(Observer):
    """Adds the health lost and the damage dealt in each episode."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs if find(envs, HasEvents) else vector.Awareness(envs))
        self._game = require(self.env, HasEvents, "counting wounds")
        self._totals = np.zeros((2, self.num_envs))

    def step(self, actions: Any) -> Any:
        results, events = self.env.step(actions), self._game.events
        self._totals += [-events["health_change"].clip(max=0), events["damage_dealt"]]
        return results

    def facts(self, slot: int, episode: Episode) -> Episode:
        (taken, dealt), self._totals[:, slot] = self._totals[:, slot].tolist(), 0
        return {"damage_taken": taken, "damage_dealt": dealt}


def same_policy(name: str, repeats: int, skill: int) -> dict[str, Any]:
    maps, places = select_maps(PAPER_LEVELS, "validation", None), {}
    for place, env, slots in (("engine", PAPER_IDS[0], 2), ("sketch", SKETCH_ID, 50)):
        job = map_job(env, maps, repeats, 0, slots, skill=skill)
        episodes = play_job(load_agent(name), job, _Wounds)
        metrics = {"episodes": len(episodes)} | scores(episodes)
        for key in ("damage_taken", "damage_dealt", "kills"):
            metrics[key] = float(np.mean([episode[key] for episode in episodes]))
        places[place] = {key: value and round(value, 3) for key, value in metrics.items()}
    return places


def main(
    out: Annotated[Path, typer.Argument(help="the JSON file to write")],
    agent: Annotated[str, typer.Option(help="the policy that plays in both")] = "ppo-oracle",
) -> None:
    """Compare the sketch with ViZDoom."""
    report = {"format": "stardoom-fidelity", "version": 1, "machine": describe_machine()}
    report["position_drift"] = position_drift(600)
    report["vector_error"] = vector_error(150)
    report["fixed_fights"] = fixed_fights(200)
    report["policies"] = {
        f"{agent}, skill {skill}": same_policy(agent, repeats, skill)
        for skill, repeats in ((3, 8), (1, 2), (4, 2))
    }
    write_json(out, report)


if __name__ == "__main__":
    typer.run(main)
