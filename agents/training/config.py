"""The settings of a run, and of its task in each game. `docs/training.md` explains each."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from doom_hrl_envs.core.config import Config, setting
from doom_hrl_envs.core.registration import DOOM_IDS, ENVS, MOBA_ID, MOBA_IDS, SKETCH_ID
from doom_hrl_envs.core.tiers import QUEST_IDS, TIERS

Values = Mapping[str, Any]
DOOM_AND_SKETCH = (*DOOM_IDS, SKETCH_ID)
# In the MOBA: the learner as its own opponent, and its past policies.
SELF, POOL = "self", "pool"


class RunConfig(Config):
    """What any run has, be it of an agent or of a perception network."""

    # What `init`'s checkpoint hands down, as its weights would not fit or play the same without.
    inherited: ClassVar[tuple[str, ...]] = ()

    steps: int = setting(16_000_000, 1, 10**12)
    init: str = ""
    seed: int = setting(0, 0, 2**31 - 1)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    learning_rate: float = setting(2.5e-3, 0, 1)
    validate_every: int = setting(4_000_000, 1)
    checkpoint_seconds: float = setting(20.0)

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        """Defaults that depend on other settings, such as those of a recipe."""
        return {}

    @classmethod
    def of(cls, values: Values) -> Self:
        return cls.parse({**cls.implied(values), **values}, "setting ")


class TaskConfig(RunConfig):
    """What the collector and the trainer read."""

    env: str = ""
    envs: int = setting(512, 1, 32_768)
    rollout: int = setting(32, 2, 1024)
    gamma: float = setting(0.994, 0, 1)
    gae_lambda: float = setting(0.92, 0, 1)
    validation_episodes: int = setting(8, 1, 100)
    patience: int = setting(0)


class DoomTaskConfig(TaskConfig):
    maps: tuple[str, ...] = ()
    extra_maps: tuple[str, ...] = ()
    validation_maps: tuple[str, ...] = ()
    skill: int = setting(3, 1, 5)
    episode_seconds: float = setting(90.0, 1, 600)
    depth: bool = True
    exit_labels: bool = True

    monsters: float = setting(1.0, 0, 1)
    level_replay: float = setting(0.0, 0, 1)
    # The sketch's randomisation
    mirror: float = setting(0.5, 0, 1)
    random_start: float = setting(0.3, 0, 1)
    weakest_monsters: float = setting(0.9, 0, 100)
    strongest_monsters: float = setting(1.3, 0, 100)
    noise: float = setting(0.02, 0, 1)
    misses: float = setting(0.02, 0, 1)

    # The shaped reward
    shaping: bool = True
    exit_reward: float = setting(3.0)
    death_cost: float = setting(2.5)
    step_cost: float = setting(0.002)
    progress_reward: float = setting(0.001)
    health_reward: float = setting(0.01)
    damage_reward: float = setting(0.004)

    @model_validator(mode="after")
    def _check_monsters(self) -> Self:
        if self.weakest_monsters > self.strongest_monsters:
            raise ValueError("weakest_monsters must be at most strongest_monsters")
        return self

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        if values.get("env") not in QUEST_IDS:
            return {}
        limit = TIERS[ENVS[values["env"]][1]["level"]].time_limit
        return {"episode_seconds": min(limit, 300.0), "random_start": 0.7}

    @property
    def is_quest(self) -> bool:
        return self.env in QUEST_IDS

    @property
    def sees_pixels(self) -> bool:
        return False

    @property
    def action_heads(self) -> str:
        """One of `DOOM_HEADS`."""
        return "groups"


class MobaTaskConfig(TaskConfig):
    curriculum: bool = True
    stage_2_from: float = setting(0.1, 0, 1)
    stage_3_from: float = setting(0.4, 0, 1)
    rewards: str = ""
    bots: tuple[Literal["random", "easy", "normal", "hard"], ...] = ("normal", "hard")
    bot_share: float = setting(0.5, 0, 1)
    pool_share: float = setting(0.2, 0, 1)
    pool_size: int = setting(16, 1, 100)
    pool_every: int = setting(1_000_000, 1)
    pool_priority: float = setting(0.0, 0, 10)
    opponents: tuple[str, ...] = ()
    opponent_share: float = setting(0.25, 0, 1)
    validation_opponent: str = "hard"
    heroes: tuple[str, ...] = ()
    opponent_heroes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_league(self) -> Self:
        if self.stage_2_from > self.stage_3_from:
            raise ValueError("stage_2_from must be at most stage_3_from")
        if self.bot_share and not self.bots:
            raise ValueError("bots is empty, so bot_share must be 0")
        if self.opponents and self.bot_share + self.opponent_share > 1 + 1e-9:
            raise ValueError("bot_share and opponent_share must add up to at most 1")
        if self.opponents and self.envs * self.opponent_share < len(self.opponents):
            raise ValueError("opponent_share leaves less than one env for each of the opponents")
        for name in {SELF, POOL} & {*self.opponents, self.validation_opponent}:
            raise ValueError(f"{name!r} is taken as an opponent's name; write a folder as ./{name}")
        return self

    @property
    def updates_per_opponent(self) -> int:
        """How long one past policy plays the pool's matches."""
        return 8

    def stage_at(self, progress: float) -> int:
        """Without the curriculum, the one reward is that of the last stage."""
        starts = (self.stage_2_from, self.stage_3_from)
        return 1 + sum(progress >= start or not self.curriculum for start in starts)


class TrainingConfig(DoomTaskConfig, MobaTaskConfig):
    """The settings of an algorithm that trains on any env. A subclass adds the algorithm's own.

    `docs/training.md` lists them. They can be set from a file and with `--set`.

    Example:
        >>> class Settings(TrainingConfig):
        ...     entropy: float = setting(0.01, 0, 1)
        >>> Settings.of({"env": "StarDoom-Sketch-v0", "steps": 3e6}).steps
        3000000
    """

    env: str = MOBA_ID
    validation_episodes: int = setting(96, 1, 4096)

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        """Each env in ViZDoom is a process, and Gymnasium's own step one by one."""
        if (env := values.get("env", MOBA_ID)) in (*MOBA_IDS, SKETCH_ID):
            return {}
        if env in DOOM_IDS:
            engine = {"envs": 32, "steps": 1_000_000, "validate_every": 250_000}
            return super().implied(values) | engine
        return {"envs": 16, "steps": 200_000, "validate_every": 50_000, "validation_episodes": 16}

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        for name in DoomTaskConfig.model_fields.keys() - TaskConfig.model_fields.keys():
            is_changed = getattr(self, name) != type(self).model_fields[name].default
            if is_changed and name in self.model_fields_set and self.env not in DOOM_AND_SKETCH:
                raise ValueError(f"{name} does not apply to {self.env}")
        return self
