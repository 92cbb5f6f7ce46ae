"""Supervised training on a data set of frames, as all the perception networks share it."""

import functools
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import nn

from doom_hrl_envs.agents.perception.dataset import Split
from doom_hrl_envs.agents.rl.devices import choose_device, reuse_memory, seeded, tensor_for
from doom_hrl_envs.agents.rl.optimizers import Optimizers
from doom_hrl_envs.agents.training.checkpoints import optimizer_parts, restore_optimizers
from doom_hrl_envs.agents.training.config import RunConfig
from doom_hrl_envs.agents.training.run import BEST, LAST, load_weights, open_run, run_config
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.wrappers.perception.frames import GREY, MARGIN

_WARM_UP_UPDATES, _LOG_EVERY, _MAX_GRADIENT = 100, 20, 10.0
VALIDATION_BATCH = 32
# A matrix with a shorter side is an input or output layer, which Adam trains better.
_NARROWEST_FOR_MUON = 16
# (network, the frames' indices, the share of the run that is done) -> weighted losses by name
Losses = Callable[[Any, np.ndarray, float], dict[str, torch.Tensor]]


class FittingConfig(RunConfig):
    data: str = ""
    steps: int = setting(300_000, 1, 10**12)
    batch: int = setting(32, 2, 4096)
    learning_rate: float = setting(3e-3, 0, 1)
    weight_decay: float = setting(0.05, 0, 1)
    validate_every: int = setting(100_000, 1)
    validation_frames: int = setting(2000, 1)
    checkpoint_seconds: float = setting(60.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.data:
            raise ValueError("data is missing: --set data=DIR, from `stardoom perception collect`")
        return self


class Subject(NamedTuple):
    """What is being learned. Of the metrics from `score`, `merit` picks the best checkpoint."""

    algorithm: str
    config: type[FittingConfig]
    network: Callable[[Any], nn.Module]
    losses: Callable[[Any, Split], Losses]
    score: Callable[[Any, Split, np.ndarray], dict[str, float]]
    load: Callable[[nn.Module, Path, str], None] = load_weights


def images_of(frames: np.ndarray, network: nn.Module) -> torch.Tensor:
    """As `letterboxed` gives them, but with the colours last in memory, which trains faster."""
    frames = np.pad(frames, [(0,), (MARGIN,), (0,), (0,)], constant_values=GREY)
    return tensor_for(network, frames).permute(0, 3, 1, 2) / 255


def fit(subject: Subject, folder: Path, values: Mapping[str, Any], resume: bool) -> None:
    config = run_config(folder, subject.algorithm, subject.config, values, resume)
    training, validation = (Split(Path(config.data), name) for name in ("train", "validation"))
    checked = np.unique(np.linspace(0, len(validation) - 1, config.validation_frames).astype(int))
    reuse_memory()
    with seeded(config.seed):
        network = subject.network(config)
    if config.init and not (folder / LAST).exists():
        subject.load(network, Path(config.init), subject.algorithm)
    network.to(choose_device(config.device), memory_format=torch.channels_last)  # type: ignore[call-overload]
    matrices = [
        weights
        for weights in network.parameters()
        if weights.ndim > 1 and min(weights.flatten(1).shape) >= _NARROWEST_FOR_MUON
    ]
    precision = getattr(config, "precision", "float32")
    optimizers = Optimizers(network, matrices, config.weight_decay, precision)
    updates, losses_of = math.ceil(config.steps / config.batch), subject.losses(config, training)
    with open_run(folder, subject.algorithm, config, updates * config.batch) as run:
        first, best = 0, -math.inf
        if run.resumed:
            first, best = run.resumed.state["steps"] // config.batch, run.resumed.state["best"]
            network.load_state_dict(run.resumed.part("policy"))
            restore_optimizers(optimizers.parts, run.resumed)
        else:
            run.save(LAST, 0, {"best": -1e9}, policy=network.state_dict())
        for update in range(first, updates):
            losses = losses_of(network.train(), _batch(config, training, update), update / updates)
            lr_fraction = min((update + 1) / _WARM_UP_UPDATES, 1) * (1 - update / updates)
            optimizers.set_learning_rate(config.learning_rate * lr_fraction)
            optimizers.optimizer_step(torch.stack(list(losses.values())).sum(), _MAX_GRADIENT)
            steps = (update + 1) * config.batch
            run.show(steps, f"{steps / max(run.seconds, 1):,.0f} frames/s")
            if update % _LOG_EVERY == 0:
                run.log(steps, "fit", {f"loss/{name}": v.item() for name, v in losses.items()})
            is_checked = update + 1 == updates or steps % config.validate_every < config.batch
            if is_checked:
                with torch.no_grad():
                    scores = subject.score(network.eval(), validation, checked)
                run.log(steps, "fit", {f"validation/{name}": v for name, v in scores.items()})
                if scores["merit"] >= best:
                    best = scores["merit"]
                    run.save(BEST, steps, {"best": best}, policy=network.state_dict())
            if is_checked or run.seconds_since_save >= config.checkpoint_seconds:
                parts = {"policy": network.state_dict(), **optimizer_parts(optimizers.parts)}
                run.save(LAST, steps, {"best": max(best, -1e9)}, **parts)


def _batch(config: FittingConfig, split: Split, update: int) -> np.ndarray:
    """A function of the update's number alone, so that a resumed run goes on exactly."""
    per_epoch = max(len(split) // config.batch, 1)
    epoch, place = divmod(update, per_epoch)
    return _order(config.seed, epoch, len(split))[place * config.batch :][: config.batch]


@functools.lru_cache(1)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
