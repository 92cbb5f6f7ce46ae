"""The MOBA as a task: staged rewards, and a pool of past policies among the opponents."""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from doom_hrl_envs.agents.evaluation.episodes import Episode, Job
from doom_hrl_envs.agents.evaluation.jobs import match_job
from doom_hrl_envs.agents.policies.moba import MobaAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.training.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.training.config import MobaTaskConfig
from doom_hrl_envs.agents.training.league import SELF, League, share_matches
from doom_hrl_envs.agents.training.policy_actor import TorchAgent
from doom_hrl_envs.agents.training.task import VALIDATION_SEED, Metrics, Progress, Stage, Task
from doom_hrl_envs.core.onnx_models import OnnxModel
from doom_hrl_envs.moba import opponents
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.layout import OBSERVATION_SIZE
from doom_hrl_envs.wrappers.curriculum_schedule import Schedule

_COUNTS = ("kills", "deaths", "last_hits", "skill_hits", "combos")


class MobaTask(Task):
    config: MobaTaskConfig
    inputs = OBSERVATION_SIZE
    sizes = tuple(len(subspace.choices) for subspace in MOBA_ACTIONS.subspaces)

    def __init__(self, config: MobaTaskConfig) -> None:
        super().__init__(config)
        self._reward_stage = 0
        # The step count at which each past policy joined -> its weights
        self._pool: dict[int, Tensors] = {}

    def check(self) -> None:
        Schedule(self.config.rewards or None, None)

    def label(self, stage: Stage) -> str:
        return f"stage {self._reward_stage}" if self._reward_stage else stage.name

    def training_envs(self, stage: Stage, policy: Any) -> League:
        return League(share_matches(self.config), policy, self, self.config.rewards)

    def before_rollout(self, envs: League, policy: Any, progress: Progress) -> None:
        config, pool, is_first = self.config, self._pool, not self._reward_stage
        batch = config.envs * config.rollout
        steps, done = progress.iteration * batch, progress.iteration / progress.stage.iterations
        envs.env.stage = self._reward_stage = config.stage_at(done)
        if steps % config.pool_every < batch:
            # A random one leaves, so that some old ones stay.
            if len(pool) == config.pool_size:
                del pool[np.random.default_rng(steps).choice(list(pool))]
            pool[steps] = copy.deepcopy(policy.state_dict())
        if is_first or progress.iteration % config.updates_per_opponent == 0:
            envs.set_opponent(pool[np.random.default_rng([config.seed, steps]).choice(list(pool))])

    def validation_job(self, stage: Stage) -> Job:
        job = match_job("hard", range(stage.validation_episodes), VALIDATION_SEED)
        return job._replace(labels=[label | {"opponent": "hard"} for label in job.labels], slots=0)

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
        return opponents.allowed_choices(observations)

    def used_heads(self, envs: League, choices: np.ndarray) -> np.ndarray:
        return envs.used_heads(choices)

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return MOBA_ACTIONS.to_buttons(choices)

    def agent(self, policy: Any, sensing: dict[str, Any], is_batched: bool) -> Agent:
        if is_batched:
            return TorchAgent(policy, self)
        # Through ONNX, so that a checkpoint plays exactly as its export does.
        model = OnnxModel(Path("the checkpoint"), self.to_onnx(policy, sensing))
        return MobaAgent(opponents.Policy(model))

    def to_onnx(self, policy: Any, sensing: dict[str, Any]) -> bytes:
        metadata = {opponents.POLICY_VERSION_KEY: 1}
        return self.onnx_with(policy, "observation", bool(policy.memory_size), metadata)

    def state(self, stage: Stage) -> dict[str, Any]:
        return {"stage": self._reward_stage, "pool": list(self._pool)}

    def tensors(self) -> dict[str, Tensors]:
        return {f"pool-{steps}": weights for steps, weights in self._pool.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        self._pool = {steps: checkpoint.part(f"pool-{steps}") for steps in checkpoint.state["pool"]}
