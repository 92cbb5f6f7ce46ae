"""Training a trial's policy, and scoring it in ViZDoom on the test maps."""

import json
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from doom_hrl_envs.agents.algorithms import load_algorithm
from doom_hrl_envs.agents.loading import as_agent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.evaluation.doom_evaluation import evaluate, print_evaluation
from doom_hrl_envs.benchmarks.evaluation.players import load_player
from doom_hrl_envs.benchmarks.evaluation.results import write_result
from doom_hrl_envs.benchmarks.evaluation.run_logs import read_log
from doom_hrl_envs.benchmarks.studies.paper.entrants import STOCK_PPO, TASKS, Trial
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.tiers import PAPER_LEVELS

_CURVE_POINTS = 30


def complete(trial: Trial, runs: Path, results: Path) -> None:
    """Write the result files that the trial lacks."""
    entrant, facts = trial.entrant, {}
    if not (tasks := trial.missing(results)):
        return
    if entrant.algorithm:
        train = _stock_ppo if entrant.algorithm == STOCK_PPO else _trained
        agent, facts["training"] = train(trial, runs)
    else:
        agent = load_player(*entrant.player)  # type: ignore[arg-type]
    for task in tasks:
        _, env_ids, skill = TASKS[task]
        settings: dict[str, Any] = {
            "split": "test",
            "skill": skill,
            "nearing": task == "navigation",
        }
        result = evaluate(
            agent, trial.name, env_ids, episodes=entrant.episodes[task], seed=0, **settings
        )
        print_evaluation(result)
        write_result(trial.file(results, task), result | facts)


def _trained(trial: Trial, runs: Path) -> tuple[Agent, dict[str, Any]]:
    """The best checkpoint on the validation maps, and what the run's log says."""
    algorithm = load_algorithm(trial.entrant.algorithm, "training")
    folder, exported = runs / trial.name, runs / f"{trial.name}.onnx"
    algorithm.train(folder, {**trial.entrant.settings, "seed": trial.seed}, resume=True)
    algorithm.export(folder, exported)
    log = read_log(folder)
    checked = "sketch_validation/pass_rate"
    paid = [(row["steps"], row["reward/extrinsic"]) for row in log if "reward/extrinsic" in row]
    spans = np.array_split(paid, min(len(paid), _CURVE_POINTS)) if paid else []
    return as_agent(exported), {
        "steps": log[-1]["steps"],
        "validation": [(row["steps"], row[checked]) for row in log if checked in row],
        "extrinsic": [span.mean(0).round(7).tolist() for span in spans],
        "config": json.loads((folder / "run.json").read_text())["config"],
    }


def _stock_ppo(trial: Trial, _: Path) -> tuple[Agent, dict[str, Any]]:
    """SB3's defaults on the bare env. It starts anew if interrupted, as its saves are pickles."""
    with checks.needs_extra("agents", "training"):
        from stable_baselines3 import PPO

    settings = dict(trial.entrant.settings)
    steps = settings.pop("steps")
    with gym.make("StarDoom-Level1-v0", level=PAPER_LEVELS) as env:
        model = PPO("MultiInputPolicy", env, seed=trial.seed, **settings).learn(steps)
    return as_agent(model), {"steps": model.num_timesteps}
