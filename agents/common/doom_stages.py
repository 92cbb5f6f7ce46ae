"""The stages of a run: the sketch, ViZDoom, then learned awareness; and the envs of each."""

from dataclasses import dataclass
from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs import checks
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.doom.game import SCENARIOS
from doom_hrl_envs.doom.maps import GameMap, refuse_held_out, select_maps
from doom_hrl_envs.doom.vector import DoomVectorEnv
from doom_hrl_envs.machine import core_count
from doom_hrl_envs.registration import DOOM_IDS, ENVS, SKETCH_ID
from doom_hrl_envs.sketch.vector import SketchVectorEnv
from doom_hrl_envs.wrappers.vector import Awareness

_ENGINE_VALIDATION_ENVS = 8
_SKETCH_VALIDATION_ENVS = 512


@dataclass(frozen=True)
class Stage:
    """`place` is sketch, engine or learned. A stage with no validation episodes has no best."""

    name: str
    place: str
    iterations: int
    envs: int
    learning_rate: float
    validation_episodes: int
    scenario: str | None = None


def plan_stages(config: DoomConfig, steps: int) -> list[Stage]:
    """Each stage is a whole number of rollouts. In ViZDoom, less than one is dropped."""
    shares = {"engine": config.engine_share, "learned": config.learned_share}
    shares = {} if config.env == SKETCH_ID else shares
    engine_batch, sketch_batch = config.engine_envs * config.rollout, config.envs * config.rollout
    has_sketch = sum(shares.values()) < 1
    counts = {
        place: max(int(steps * share / engine_batch), share > 0 and not has_sketch)
        for place, share in shares.items()
    }
    in_sketch = -((sum(counts.values()) * engine_batch - steps) // sketch_batch) * has_sketch
    rate = config.engine_learning_rate if in_sketch or config.init else config.learning_rate
    sketch = (in_sketch, config.envs, config.learning_rate, config.validation_episodes)
    stages = [Stage("sketch", "sketch", *sketch)] + [
        Stage(place, place, count, config.engine_envs, rate, config.engine_validation_episodes)
        for place, count in counts.items()
    ]
    return [stage for stage in stages if stage.iterations]


def sensing_in(config: DoomConfig, place: str) -> dict[str, Any]:
    """The arguments of the `Awareness` that a policy from this place plays with."""
    source = "learned" if place == "learned" else "engine"
    return {"source": source, "depth": config.depth, "exit_labels": config.exit_labels}


class Task:
    """The maps and rules that a config names."""

    def __init__(self, config: DoomConfig) -> None:
        self._config = config
        env_id = checks.one_of("env", config.env or SKETCH_ID, (*DOOM_IDS, SKETCH_ID))
        self._defaults = ENVS[env_id][1]
        level = self._defaults["level"]
        if level == "competition" and not (config.maps and config.validation_maps):
            raise ValueError(
                "the competition's maps are all test maps; set maps and validation_maps, or train "
                "on another env"
            )
        self.maps = select_maps(level, "train", config.maps or None)
        if config.extra_maps:
            self.maps += select_maps(level, None, config.extra_maps)
        self.validation_maps = select_maps(level, "validation", config.validation_maps or None)
        refuse_held_out(self.maps, self.validation_maps)

    def training_envs(self, stage: Stage) -> VectorEnv:
        config = self._config
        shared = self._arguments(stage, self.maps, "same_step")
        if stage.place != "sketch":
            sensing = sensing_in(config, stage.place)
            bare = DoomVectorEnv(stage.envs, **shared)
            return Awareness(bare, screen=config.sees_pixels, privileged=True, **sensing)
        return SketchVectorEnv(
            stage.envs,
            # The learner has the other core.
            threads=max(core_count() - 1, 1),
            mirror=config.mirror,
            random_start=config.random_start,
            monster_strength=(config.weakest_monsters, config.strongest_monsters),
            noise=config.noise,
            misses=config.misses,
            **shared,
        )

    def validation_envs(self, stage: Stage) -> VectorEnv:
        shared = self._arguments(stage, self.validation_maps, "disabled")
        episodes = len(self.validation_maps) * stage.validation_episodes
        if stage.place != "sketch":
            return DoomVectorEnv(min(episodes, _ENGINE_VALIDATION_ENVS), **shared)
        return SketchVectorEnv(min(episodes, _SKETCH_VALIDATION_ENVS), **shared)

    def _arguments(self, stage: Stage, maps: tuple[GameMap, ...], mode: str) -> dict[str, Any]:
        config, scenario = self._config, stage.scenario or self._defaults.get("scenario")
        seconds = SCENARIOS[scenario] if scenario else config.episode_seconds
        rules = {"skill": config.skill, "scenario": scenario, "time_limit": seconds}
        if stage.place == "sketch":
            rules |= {"depth": config.depth, "exit_labels": config.exit_labels}
        return self._defaults | rules | {"maps": maps, "autoreset_mode": mode}
