"""What an algorithm gives the trainer: a model and a loss."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.training import trainer
from doom_hrl_envs.agents.training.checkpoints import load_checkpoint
from doom_hrl_envs.agents.training.collector import Actor, Collector
from doom_hrl_envs.agents.training.config import (
    DOOM_AND_SKETCH,
    DoomTaskConfig,
    MobaTaskConfig,
    TaskConfig,
)
from doom_hrl_envs.agents.training.doom_task import DoomTask
from doom_hrl_envs.agents.training.gym_task import GymTask
from doom_hrl_envs.agents.training.moba_task import MobaTask
from doom_hrl_envs.agents.training.policy_actor import PolicyActor
from doom_hrl_envs.agents.training.run import (
    EXPORTED,
    LAST,
    checkpoint_in,
    load_weights,
    run_config,
)
from doom_hrl_envs.agents.training.task import Metrics, Progress, Stage, Task
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.core.registration import MOBA_IDS
from doom_hrl_envs.signals import layout

C = TypeVar("C", bound=TaskConfig)
Source = str | os.PathLike[str]


def make_task(config: TaskConfig, checkpoint: Path | None = None) -> Task:
    """The task that a config's `env` names, as a checkpoint had it if one is given."""
    state = load_checkpoint(checkpoint).state if checkpoint else {}
    if isinstance(config, MobaTaskConfig) and config.env not in DOOM_AND_SKETCH:
        return MobaTask(config) if config.env in MOBA_IDS else GymTask(config, state.get("shape"))
    assert isinstance(config, DoomTaskConfig)
    version = state.get("awareness_version") if checkpoint else layout.VERSION
    return DoomTask(config, layout.check_version(version, checkpoint))


class Algorithm(ABC, Generic[C]):
    """An on-policy algorithm. The trainer gives it rollouts, logs, checkpoints and validation.

    A subclass sets `name` and `config_type`, makes `policy` and `optimizers` in `__init__`, and
    defines `update`. `examples/a2c.py` is one.

    Args:
        config: An instance of `config_type`.
        task: Its `inputs` and `sizes` give the policy's shape.

    Attributes:
        policy: The network: a `Policy`, unless `actor`, `agent` and `to_onnx` are overridden.
        optimizers: By name. The last checkpoint keeps their state.

    Example:
        >>> from doom_hrl_envs.agents.ppg.algorithm import PPG
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     PPG.train(folder, {"env": "CartPole-v1", "steps": 512})
        ...     agent = PPG.load(folder)
    """

    name: ClassVar[str]
    config_type: type[C]
    policy: Any
    # None leaves torch one for each core.
    torch_threads: ClassVar[int | None] = None

    def __init__(self, config: C, task: Task) -> None:
        self.config, self.task = config, task
        self.optimizers: dict[str, torch.optim.Optimizer] = {}

    @abstractmethod
    def update(self, rollout: Any, progress: Progress) -> Metrics:
        """Learn from one rollout. Returns the metrics to log; name losses `loss/...`."""

    def prepare(self) -> None:
        """Called before training, once the policy is on its device: the place to load a teacher."""

    def stages(self) -> list[Stage]:
        return [self.task.only_stage()]

    def may_lag(self, stage: Stage) -> bool:
        """Whether it can learn from a policy that is one update old, which plays meanwhile."""
        return False

    def actor(self, envs: VectorEnv, policy: Any, stage: Stage, seed: int) -> Actor:
        return PolicyActor(envs, policy, self.task, seed)

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Any:
        policy = copy.deepcopy(self.policy) if self.may_lag(stage) else self.policy
        return Collector(self.actor(envs, policy, stage, seed), self.config.rollout, seed)

    def agent(self, sensing: dict[str, Any], is_batched: bool) -> Agent:
        return self.task.agent(self.policy, sensing, is_batched)

    def to_onnx(self, sensing: dict[str, Any]) -> bytes:
        return self.task.to_onnx(self.policy, sensing)

    @classmethod
    def make_task(cls, config: C, checkpoint: Path | None) -> Task:
        return make_task(config, checkpoint)

    @classmethod
    def train(cls, folder: Source, values: Mapping[str, Any], resume: bool = False) -> None:
        """As `stardoom train`: `values` are the settings, and `folder` is the run folder."""
        folder = Path(folder)
        config = run_config(folder, cls.name, cls.config_type, values, resume)
        # A Doom run keeps its awareness version. Any other env is measured anew.
        keeps = config.env in ("", *DOOM_AND_SKETCH) and (folder / LAST).exists()
        trainer.train(cls, config, cls.make_task(config, folder / LAST if keeps else None), folder)
        if not cls.__module__.startswith("doom_hrl_envs."):
            # A checkpoint never makes us import code, so this file is what the commands play.
            cls.export(folder, folder / EXPORTED)

    @classmethod
    def load(cls, source: Source) -> Agent:
        """The agent of a checkpoint, or of a run folder's best one."""
        algorithm, sensing = cls.restored(source)
        return algorithm.agent(sensing, is_batched=False)

    @classmethod
    def export(cls, source: Source, out: Source) -> None:
        """As `stardoom export`."""
        algorithm, sensing = cls.restored(source)
        write_atomically(Path(out), algorithm.to_onnx(sensing))

    @classmethod
    def restored(cls, source: Source) -> tuple[Self, dict[str, Any]]:
        """With a checkpoint's weights; and the awareness that it plays with."""
        path = checkpoint_in(Path(source))
        state = load_checkpoint(path, cls.name).state
        config = cls.config_type.parse(state.get("config", {}), f"{path}: setting ")
        algorithm = cls(config, cls.make_task(config, path))
        load_weights(algorithm.policy.eval(), path, cls.name)
        return algorithm, state.get("sensing", {}) | {"version": state.get("awareness_version")}
