"""The MOBA as a task: staged rewards, and a pool of past policies among the opponents."""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.agents.evaluation.episodes import Episode, Job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.training.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.training.config import POOL, SELF, MobaTaskConfig
from doom_hrl_envs.agents.training.league import League, share_matches
from doom_hrl_envs.agents.training.league_opponents import Pool, SharedPast
from doom_hrl_envs.agents.training.policy_actor import TorchAgent
from doom_hrl_envs.agents.training.task import VALIDATION_SEED, Metrics, Progress, Stage, Task
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.moba import opponents
from doom_hrl_envs.moba.catalog import load_heroes
from doom_hrl_envs.moba.versions import BY_ID
from doom_hrl_envs.wrappers.curriculum_schedule import Schedule

_COUNTS = ("kills", "deaths", "last_hits", "skill_hits", "combos")


class MobaTask(Task):
    config: MobaTaskConfig
    policy_version = 1

    def __init__(self, config: MobaTaskConfig) -> None:
        super().__init__(config)
        self.version = BY_ID[config.env]
        self.inputs, self.sizes = self.version.observation_size, self.version.sizes
        self._reward_stage = 0
        self._pool = Pool()

    def check(self) -> None:
        config = self.config
        Schedule(config.rewards or None, None)
        for name in ("heroes", "opponent_heroes"):
            load_heroes(name, getattr(config, name) or None)
        for name in (*config.opponents, config.validation_opponent):
            opponents.load_opponent(load_any_opponent(name), True).require_fit(self.version)

    def label(self, stage: Stage) -> str:
        return f"stage {self._reward_stage}" if self._reward_stage else stage.name

    def training_envs(self, stage: Stage, policy: Any) -> League:
        return League(share_matches(self.config), policy, self, self._pool)

    def before_rollout(self, envs: League, policy: Any, progress: Progress) -> None:
        config, pool, is_first = self.config, self._pool.weights, not self._reward_stage
        batch = config.envs * config.rollout
        steps, done = progress.iteration * batch, progress.iteration / progress.stage.iterations
        envs.env.stage = self._reward_stage = config.stage_at(done)
        if steps % config.pool_every < batch:
            # A random one leaves, so that some old ones stay.
            if len(pool) == config.pool_size:
                self._pool.remove(np.random.default_rng(steps).choice(list(pool)))
            pool[steps] = copy.deepcopy(policy.state_dict())
        is_due = is_first or progress.iteration % config.updates_per_opponent == 0
        if is_due and isinstance(past := envs.players.get(POOL), SharedPast):
            past.take_over(pool[np.random.default_rng([config.seed, steps]).choice(list(pool))])

    def validation_job(self, stage: Stage) -> Job:
        config, numbers = self.config, range(stage.validation_episodes)
        name, heroes = config.validation_opponent, (config.heroes, config.opponent_heroes)
        choices = (own or None for own in heroes)
        job = match_job(load_any_opponent(name), numbers, VALIDATION_SEED, *choices, env=config.env)
        return job._replace(labels=[label | {"opponent": name} for label in job.labels], slots=0)

    def metrics(self, episodes: list[Episode]) -> Metrics:
        """Counts are per minute of play. `merit` is the share of points, with half for a draw."""
        minutes = sum(match["seconds"] for match in episodes) / 60
        metrics = {"minutes": minutes / len(episodes), "matches": len(episodes)}
        metrics |= {key: sum(match[key] for match in episodes) / minutes for key in _COUNTS}
        for name in sorted({match["opponent"] for match in episodes} - {SELF}):
            wins = [match["outcome"] == "win" for match in episodes if match["opponent"] == name]
            metrics[f"wins_over_{name}"] = sum(wins) / len(wins)
        points = [{"win": 1, "draw": 0.5}.get(match["outcome"], 0) for match in episodes]
        return metrics | {"merit": sum(points) / len(points)}

    def masks(self, observations: np.ndarray) -> np.ndarray:
        return self.version.allowed_choices(observations)

    def used_heads(self, envs: League, choices: np.ndarray) -> np.ndarray:
        return envs.used_heads(choices)

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return self.version.actions.to_buttons(choices)

    def agent(self, policy: Any, sensing: dict[str, Any], is_batched: bool) -> Agent:
        if is_batched:
            return TorchAgent(policy, self)
        # Through ONNX, so that a checkpoint plays exactly as its export does.
        model = OnnxModel(Path("the checkpoint"), self.to_onnx(policy, sensing))
        return MobaAgent(opponents.Policy(model))

    def to_onnx(self, policy: Any, sensing: dict[str, Any]) -> bytes:
        metadata = {opponents.POLICY_VERSION_KEY: self.policy_version}
        return self.onnx_with(policy, "observation", bool(policy.memory_size), metadata)

    def state(self, stage: Stage) -> dict[str, Any]:
        state = {"stage": self._reward_stage, "pool": list(self._pool.weights)}
        records = [[member, *record] for member, record in self._pool.records.items()]
        return state | ({"pool_records": records} if records else {})

    def tensors(self) -> dict[str, Tensors]:
        return {f"pool-{steps}": weights for steps, weights in self._pool.weights.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        for steps in checkpoint.state["pool"]:
            self._pool.weights[steps] = checkpoint.part(f"pool-{steps}")
        for steps, points, matches in checkpoint.state.get("pool_records", ()):
            self._pool.records[steps] = (points, matches)
