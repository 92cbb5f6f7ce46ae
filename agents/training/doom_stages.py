"""The base of the Doom agents, which train in the sketch, in ViZDoom, then on learned awareness."""

from typing import Any, ClassVar, Self, TypeVar

from pydantic import model_validator

from doom_hrl_envs.agents.training.algorithm import Algorithm
from doom_hrl_envs.agents.training.config import DoomTaskConfig, Values
from doom_hrl_envs.agents.training.doom_task import DoomTask
from doom_hrl_envs.agents.training.task import Progress, Stage
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.registration import SKETCH_ID

# For a policy with one head. Under the usual weights it learns to stay in its first room.
BOLD_REWARD = {"death_cost": 0.5, "health_reward": 0.002, "progress_reward": 0.003}


class DoomConfig(DoomTaskConfig):
    inherited: ClassVar[tuple[str, ...]] = ("width",)

    engine_share: float = setting(0.004, 0, 1)
    learned_share: float = setting(0.0, 0, 1)
    engine_envs: int = setting(32, 1, 512)
    engine_learning_rate: float = setting(1e-4, 0, 1)
    engine_validation_episodes: int = setting(2, 1, 100)

    width: int = setting(128, 4, 2048)
    minibatches: int = setting(8, 1, 1024)
    weight_decay: float = setting(0.02, 0, 1)
    clip: float = setting(0.25, 0, 1)
    entropy: float = setting(0.01)
    value_weight: float = setting(1.0)
    compass_weight: float = setting(1.0)
    max_gradient: float = setting(1.0)

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if self.minibatches > self.envs:
            raise ValueError(f"minibatches must be at most envs, which is {self.envs}")
        if self.engine_share + self.learned_share > 1:
            raise ValueError("engine_share and learned_share must add up to at most 1")
        return self

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        quest = super().implied(values)
        return quest and quest | {"validation_episodes": 16}


C = TypeVar("C", bound=DoomConfig)


class DoomAlgorithm(Algorithm[C]):
    task: DoomTask
    # Their networks are too small for torch's threads, which would only crowd out the envs.
    torch_threads = 1

    def stages(self) -> list[Stage]:
        return plan_stages(self.config, self.config.steps)

    def entropy_weight(self, progress: Progress) -> float:
        """It fades with the learning rate, over all the stages."""
        return self.config.entropy * progress.learning_rate / (self.config.learning_rate or 1)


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
