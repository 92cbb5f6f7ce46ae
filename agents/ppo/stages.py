"""The stages of a run, first the sketch and then ViZDoom, and the envs that each one uses."""

from dataclasses import dataclass
from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs import checks
from doom_hrl_envs.agents.ppo.config import PPOConfig
from doom_hrl_envs.doom.game import SCENARIOS
from doom_hrl_envs.doom.maps import GameMap, select_maps, shipped_manifest
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.machine import usable_cores
from doom_hrl_envs.registration import DOOM_IDS, ENVS, SKETCH_ID
from doom_hrl_envs.sketch.vector import SketchVectorEnv
from doom_hrl_envs.wrappers.vector import Awareness

_ENGINE_VALIDATION_ENVS = 8
_SKETCH_VALIDATION_ENVS = 512


@dataclass(frozen=True)
class Stage:
    name: str
    iterations: int
    envs: int
    learning_rate: float
    validation_episodes: int


def plan_stages(config: PPOConfig) -> list[Stage]:
    """Each stage is a whole number of rollouts. An engine share of less than one is dropped."""
    share = 0.0 if config.env == SKETCH_ID else config.engine_share
    engine_batch, sketch_batch = config.engine_envs * config.rollout, config.envs * config.rollout
    in_engine = max(int(config.steps * share / engine_batch), share == 1)
    in_sketch = -((in_engine * engine_batch - config.steps) // sketch_batch) if share < 1 else 0
    stages = [
        Stage("sketch", in_sketch, config.envs, config.learning_rate, config.validation_episodes),
        Stage(
            "engine",
            in_engine,
            config.engine_envs,
            config.engine_learning_rate if in_sketch or config.init else config.learning_rate,
            config.engine_validation_episodes,
        ),
    ]
    return [stage for stage in stages if stage.iterations]


class Task:
    """The maps and rules that a config names."""

    def __init__(self, config: PPOConfig) -> None:
        self._config = config
        env_id = checks.one_of("env", config.env or SKETCH_ID, (*DOOM_IDS, SKETCH_ID))
        defaults = ENVS[env_id][1]
        level, scenario = defaults["level"], defaults.get("scenario")
        if level == "competition" and not (config.maps and config.validation_maps):
            raise ValueError(
                "the competition's maps are all test maps; set maps and validation_maps, or train "
                "on another env"
            )
        seconds = SCENARIOS[scenario] if scenario else config.episode_seconds
        self._rules = defaults | {"skill": config.skill, "time_limit": seconds}
        self.maps = select_maps(level, "train", config.maps or None)
        if config.extra_maps:
            self.maps += select_maps(level, None, config.extra_maps)
        self.validation_maps = select_maps(level, "validation", config.validation_maps or None)
        _refuse_held_out(self.maps, self.validation_maps)

    def training_envs(self, stage: Stage) -> VectorEnv:
        config = self._config
        shared: dict[str, Any] = self._rules | {"maps": self.maps, "autoreset_mode": "same_step"}
        if stage.name == "engine":
            return Awareness(DoomVectorEnv(stage.envs, **shared), screen=False)
        return SketchVectorEnv(
            stage.envs,
            # The learner has the other core.
            threads=max(len(usable_cores()) - 1, 1),
            mirror=config.mirror,
            random_start=config.random_start,
            monster_strength=(config.weakest_monsters, config.strongest_monsters),
            noise=config.noise,
            misses=config.misses,
            **shared,
        )

    def validation_envs(self, stage: Stage) -> VectorEnv:
        shared: dict[str, Any] = self._rules | {
            "maps": self.validation_maps,
            "autoreset_mode": "disabled",
        }
        episodes = len(self.validation_maps) * stage.validation_episodes
        if stage.name == "engine":
            return DoomVectorEnv(min(episodes, _ENGINE_VALIDATION_ENVS), **shared)
        return SketchVectorEnv(min(episodes, _SKETCH_VALIDATION_ENVS), **shared)


def _refuse_held_out(maps: tuple[GameMap, ...], validation: tuple[GameMap, ...]) -> None:
    held_out = {e["sha256"] for e in shipped_manifest() if e["split"] != "train"}
    held_out |= {game_map.sha256 for game_map in validation}
    for game_map in maps:
        if game_map.sha256 in held_out:
            raise ValueError(f"training map {game_map.name} is also a validation or test map")
