"""Doom as a task, in the sketch or in ViZDoom."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv, VectorWrapper

from doom_hrl_envs.agents.evaluation.episodes import Episode, Job
from doom_hrl_envs.agents.evaluation.jobs import map_job
from doom_hrl_envs.agents.evaluation.metrics import scores
from doom_hrl_envs.agents.policies import flat_policy
from doom_hrl_envs.agents.policies.aware import policy_metadata
from doom_hrl_envs.agents.policies.heads import doom_heads
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.rl.devices import choose_device, tensor_for
from doom_hrl_envs.agents.training.config import DOOM_AND_SKETCH, DoomTaskConfig
from doom_hrl_envs.agents.training.level_replay import LevelReplay
from doom_hrl_envs.agents.training.task import Metrics, Stage, Task
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.contract import HasEvents
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.machine import core_count
from doom_hrl_envs.core.registration import ENVS, SKETCH_ID
from doom_hrl_envs.core.tiers import PAPER_IDS
from doom_hrl_envs.doom.game import REWARDS
from doom_hrl_envs.doom.maps.map_sets import refuse_held_out, select_maps, tiers_of
from doom_hrl_envs.doom.settings import SCENARIOS, TIME_LIMIT
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.signals import layout
from doom_hrl_envs.sketch.vector import SketchVectorEnv
from doom_hrl_envs.wrappers.offers import require
from doom_hrl_envs.wrappers.vector import Awareness

_ENGINE_VALIDATION_ENVS, _SKETCH_VALIDATION_ENVS = 8, 512


def training_reward(
    config: DoomTaskConfig, rewards: np.ndarray, events: np.ndarray, timed_out: np.ndarray
) -> np.ndarray:
    """No agent observes the clock, so a time-out is bootstrapped, and loses the env's penalty."""
    rewards = rewards - REWARDS["timeout"] * timed_out
    if not config.shaping:
        return rewards
    return (
        config.exit_reward * (rewards > 0)
        - config.death_cost * (rewards < 0)
        - config.step_cost
        + config.progress_reward * events["progress"]
        + config.health_reward * events["health_change"]
        + config.damage_reward * events["damage_dealt"]
    ).astype(np.float32)


class TrainingReward(VectorWrapper):
    def __init__(self, envs: VectorEnv, config: DoomTaskConfig) -> None:
        super().__init__(envs)
        self._config, self._game = config, require(envs, HasEvents, "training")

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, sparse, terminated, truncated, info = self.env.step(actions)
        rewards = training_reward(self._config, sparse, self._game.events, truncated)
        return observations, rewards, terminated, truncated, info


class DoomTask(Task):
    config: DoomTaskConfig
    episodes_per_report = 1

    def __init__(self, config: DoomTaskConfig, awareness_version: int = layout.VERSION) -> None:
        super().__init__(config)
        self._heads, self._awareness_version = doom_heads(config.action_heads), awareness_version
        self.inputs, self.sizes = layout.size(config.is_quest), self._heads.sizes

    def check(self) -> None:
        config = self.config
        self._defaults = self._env_defaults()
        level = self._defaults["level"]
        if not (tiers_of(level)[0].maps[0] or (config.maps and config.validation_maps)):
            raise InputError(
                f"the maps of {config.env} are all test maps; set maps and validation_maps, or "
                "train on another env"
            )
        self._maps = select_maps(level, "train", config.maps or None)
        if config.extra_maps:
            self._maps += select_maps(level, None, config.extra_maps)
        self._validation_maps = select_maps(level, "validation", config.validation_maps or None)
        refuse_held_out(self._maps, self._validation_maps)

    def _env_defaults(self) -> dict[str, Any]:
        return ENVS[checks.one_of("env", self.config.env or SKETCH_ID, DOOM_AND_SKETCH)][1]

    def only_stage(self) -> Stage:
        place = "sketch" if self.config.env == SKETCH_ID else "engine"
        repeats = -(-self.config.validation_episodes // len(self._validation_maps))
        return dataclasses.replace(super().only_stage(), place=place, validation_episodes=repeats)

    def training_envs(self, stage: Stage, policy: Any) -> VectorEnv:
        envs = self._aware_envs(stage)
        if self.config.level_replay:
            envs = LevelReplay(envs, self.config.level_replay, np.ones(len(self._maps)))
        return TrainingReward(envs, self.config)

    def _aware_envs(self, stage: Stage) -> VectorEnv:
        config = self.config
        shared = self._arguments(stage)
        shared |= {"maps": self._maps, "autoreset_mode": "same_step"}
        if stage.place != "sketch":
            bare, sensing = DoomVectorEnv(stage.envs, **shared), self.sensing(stage)
            return Awareness(bare, screen=config.sees_pixels, privileged=True, **sensing)
        return SketchVectorEnv(
            stage.envs,
            threads=self._threads(),
            mirror=config.mirror,
            random_start=config.random_start,
            monster_strength=(config.weakest_monsters, config.strongest_monsters),
            noise=config.noise,
            misses=config.misses,
            **shared,
        )

    def _threads(self) -> int:
        """A learner on the CPU has the other core."""
        return max(core_count() - (choose_device(self.config.device).type == "cpu"), 1)

    def validation_job(self, stage: Stage) -> Job:
        is_sketch = stage.place == "sketch"
        return map_job(
            SKETCH_ID if is_sketch else self.config.env or PAPER_IDS[0],
            self._validation_maps,
            repeats=stage.validation_episodes,
            seed=0,
            slots=_SKETCH_VALIDATION_ENVS if is_sketch else _ENGINE_VALIDATION_ENVS,
            **self._arguments(stage),
        )

    def metrics(self, episodes: list[Episode]) -> Metrics:
        found = scores(episodes, max(TIME_LIMIT, self.config.episode_seconds))
        return {k: v for k, v in found.items() if v is not None} | {"merit": -found["amat"]}

    def flatten(self, observations: Any) -> np.ndarray:
        return observations["awareness"]

    def actions(self, choices: np.ndarray) -> np.ndarray:
        return self._heads.buttons(choices)

    def sensing(self, stage: Stage) -> dict[str, Any]:
        return {
            "source": "learned" if stage.place == "learned" else "engine",
            "depth": self.config.depth,
            "exit_labels": self.config.exit_labels,
            "version": self._awareness_version,
        }

    def agent(self, policy: Any, sensing: dict[str, Any], is_batched: bool) -> Agent:
        forward, heads = self.forward(policy), self.config.action_heads
        return flat_policy.PolicyAgent(forward, policy.memory_size, sensing, is_batched, heads)

    def forward(self, policy: Any) -> Callable[..., list[np.ndarray]]:
        """The policy as a function of awareness vectors, with or without a quest's fields."""
        run = on_arrays(policy)
        return lambda awareness, memory: run(layout.fitted(awareness, self.inputs), memory)

    def to_onnx(self, policy: Any, sensing: dict[str, Any]) -> bytes:
        metadata = policy_metadata(flat_policy.FORMAT, flat_policy.VERSION, sensing)
        return self.onnx_with(
            policy, "awareness", True, metadata | {"heads": self.config.action_heads}
        )

    def state(self, stage: Stage) -> dict[str, Any]:
        sensing = self.sensing(stage)
        return {"awareness_version": sensing.pop("version"), "sensing": sensing}

    def _arguments(self, stage: Stage) -> dict[str, Any]:
        config, scenario = self.config, stage.scenario or self._defaults.get("scenario")
        seconds = SCENARIOS[scenario] if scenario else config.episode_seconds
        arguments = {"skill": config.skill, "scenario": scenario, "time_limit": seconds}
        arguments["monsters"] = config.monsters
        if stage.place == "sketch":
            arguments |= {"depth": config.depth, "exit_labels": config.exit_labels}
            arguments["awareness_version"] = self._awareness_version
        return self._defaults | arguments


def on_arrays(network: torch.nn.Module) -> Callable[..., list[np.ndarray]]:
    @torch.no_grad()
    def forward(*arrays: np.ndarray) -> list[np.ndarray]:
        outputs = network(*(tensor_for(network, array) for array in arrays))
        return [output.cpu().numpy() for output in outputs]

    return forward
