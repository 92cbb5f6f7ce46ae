"""A task: what is learned, on which envs, and how it is scored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, Job
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.training.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.training.config import TaskConfig
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes

Metrics = dict[str, float]
ONLY_STAGE = "training"
# Training and published scores use only seeds below this.
VALIDATION_SEED = 2**32
# The learning rate falls linearly over a stage, to this fraction.
_FINAL_LR_FRACTION = 0.03


@dataclass(frozen=True)
class Stage:
    """A part of a run with envs of its own. One with no validation episodes has no best policy.

    In Doom, `place` is sketch, engine or learned, and `validation_episodes` are for each map.
    """

    name: str
    place: str
    iterations: int
    envs: int
    learning_rate: float
    validation_episodes: int
    scenario: str | None = None


class Progress(NamedTuple):
    """Where an update lies in its `stage`. `iteration` counts from 0.

    Example:
        >>> progress = Progress(Stage("training", "", 10, 16, 1e-3, 8), iteration=5)
        >>> round(progress.lr_fraction, 3), round(progress.learning_rate, 6)
        (0.515, 0.000515)
    """

    stage: Stage
    iteration: int

    @property
    def lr_fraction(self) -> float:
        """Falls from 1 to 0.03 over the stage."""
        return 1 - (1 - _FINAL_LR_FRACTION) * self.iteration / self.stage.iterations

    @property
    def learning_rate(self) -> float:
        return self.stage.learning_rate * self.lr_fraction


class Task(ABC):
    """An algorithm's view of a game. Making one reads no file, so a checkpoint loads anywhere.

    Attributes:
        inputs: The length of a flat observation.
        sizes: The number of choices of each of the action's heads.

    Example:
        >>> from doom_hrl_envs.agents.training.algorithm import make_task
        >>> from doom_hrl_envs.agents.training.config import TrainingConfig
        >>> task = make_task(TrainingConfig(env="StarDoom-Sketch-v0"))
        >>> task.inputs, task.sizes
        (117, [3, 2, 3, 2, 2])
    """

    inputs: int
    sizes: Sequence[int]
    # Fewer finished episodes than this wait for the next update, before their metrics are logged.
    episodes_per_report = 32

    def __init__(self, config: TaskConfig) -> None:
        self.config = config

    def check(self) -> None:  # noqa: B027
        """Refuse what would fail in training, before a run folder is made."""

    def only_stage(self) -> Stage:
        config = self.config
        updates = math.ceil(config.steps / (config.envs * config.rollout))
        episodes = config.validation_episodes
        return Stage(ONLY_STAGE, "", updates, config.envs, config.learning_rate, episodes)

    def label(self, stage: Stage) -> str:
        """The stage's name in the log."""
        return stage.name

    @abstractmethod
    def training_envs(self, stage: Stage, policy: Any) -> VectorEnv:
        """They reset in the same step, and pay the reward that is to be learned."""

    def before_rollout(self, envs: Any, policy: Any, progress: Progress) -> None:  # noqa: B027
        """For a task that changes as the run goes on."""

    @abstractmethod
    def validation_job(self, stage: Stage) -> Job: ...

    @abstractmethod
    def metrics(self, episodes: list[Episode]) -> Metrics:
        """`merit` is among them. The policy with the most is the best."""

    def flatten(self, observations: Any) -> np.ndarray:
        """A batch from the training envs as float32, [N, inputs]."""
        return np.asarray(observations, np.float32)

    def masks(self, observations: np.ndarray) -> np.ndarray:
        """The choices that are available, [N, sum(sizes)], from flat observations."""
        return np.ones((len(observations), sum(self.sizes)), bool)

    def used_heads(self, envs: Any, choices: np.ndarray) -> np.ndarray:
        """The heads whose choices will matter, [N, heads]."""
        return np.ones(choices.shape, bool)

    @abstractmethod
    def actions(self, choices: np.ndarray) -> np.ndarray:
        """One choice per head, [N, heads], as the envs' actions."""

    def sensing(self, stage: Stage) -> dict[str, Any]:
        """The arguments of the `Awareness` that a policy from this stage plays with."""
        return {}

    @abstractmethod
    def agent(self, policy: Any, sensing: dict[str, Any], is_batched: bool) -> Agent:
        """A batch is faster, and changes a network's output in the last bits."""

    def to_onnx(self, policy: Any, sensing: dict[str, Any]) -> bytes:
        return self.onnx_with(policy, "observation", bool(policy.memory_size), {})

    def state(self, stage: Stage) -> dict[str, Any]:
        """What every checkpoint keeps of the task, as JSON."""
        return {}

    def tensors(self) -> dict[str, Tensors]:
        """What the last checkpoint keeps beside that."""
        return {}

    def restore(self, checkpoint: Checkpoint) -> None:  # noqa: B027
        """Go on from a run's last checkpoint."""

    def onnx_with(
        self, policy: Any, port: str, has_memory: bool, metadata: dict[str, Any]
    ) -> bytes:
        sizes = {port: self.inputs} | ({"memory": policy.memory_size} if has_memory else {})
        inputs = {name: (torch.zeros(2, size), "batch") for name, size in sizes.items()}
        return onnx_bytes(policy, inputs, ["logits", "next_memory"][: len(inputs)], metadata)
