"""`stardoom train doomnet`, and the stored forms of its policy."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from sb3_contrib import RecurrentPPO

from doom_hrl_envs.agents import pixel_policy
from doom_hrl_envs.agents.common.doom_networks import load_policy
from doom_hrl_envs.agents.common.doom_stages import plan_stages
from doom_hrl_envs.agents.common.doom_trainer import train_in_stages
from doom_hrl_envs.agents.common.exporting import onnx_bytes
from doom_hrl_envs.agents.common.flat_policies import export_flat, flat_agent
from doom_hrl_envs.agents.common.run import run_config
from doom_hrl_envs.agents.doomnet.config import DoomNetConfig, implied_by
from doom_hrl_envs.agents.doomnet.facing import Facing
from doom_hrl_envs.agents.doomnet.network import AwareDoomNet, PixelDoomNet
from doom_hrl_envs.agents.doomnet.observing import FramesAndSenses
from doom_hrl_envs.agents.doomnet.teacher import Teacher
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.sb3.learner import Sb3Learner, Shaped
from doom_hrl_envs.files import write_atomically
from doom_hrl_envs.wrappers.vector import AwarenessView

ALGORITHM = "doomnet"
Network = AwareDoomNet | PixelDoomNet


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, DoomNetConfig, values, resume, implied_by(values))
    teacher = Teacher(config.teacher) if config.teacher else None
    frames = partial(FramesAndSenses, stride=config.pixel_stride, teacher=teacher)
    view = frames if config.sees_pixels else AwarenessView

    def wrap(envs: VectorEnv) -> VectorEnv:
        shaped = Shaped(view(envs), config, pixel_policy.HEADS)
        return Facing(shaped, config.facing_reward) if config.facing_reward else shaped

    train_in_stages(
        *(folder, ALGORITHM, config, plan_stages(config, config.steps)),
        new_policy=lambda: _network(config),
        new_learner=lambda network: Sb3Learner(
            network,
            config,
            algorithm=partial(RecurrentPPO, n_epochs=config.epochs),
            wrap=wrap,
            agent=partial(_agent, network, is_batched=True),
        ),
    )


def load(source: Path) -> Agent:
    return _agent(*load_policy(source, ALGORITHM, DoomNetConfig, _network))


def export(source: Path, out: Path) -> None:
    network, sensing = load_policy(source, ALGORITHM, DoomNetConfig, _network)
    if isinstance(network, AwareDoomNet):
        export_flat(network, sensing, out)
        return
    examples = (
        torch.zeros(2, *pixel_policy.SCREEN, dtype=torch.uint8),
        *(torch.zeros(2, size) for size in (pixel_policy.SENSES, network.memory_size)),
    )
    inputs = {port: (one, "batch") for port, one in zip(pixel_policy.PORTS, examples, strict=True)}
    metadata = {"format": pixel_policy.FORMAT, "version": pixel_policy.VERSION}
    write_atomically(out, onnx_bytes(network, inputs, ["logits", "next_memory"], metadata))


def _network(config: DoomNetConfig) -> Network:
    return PixelDoomNet(config) if config.sees_pixels else AwareDoomNet(config)


def _agent(network: Network, sensing: dict[str, Any], is_batched: bool = False) -> Agent:
    if isinstance(network, AwareDoomNet):
        return flat_agent(network, sensing, is_batched)
    return pixel_policy.PixelAgent(partial(_on_arrays, network), network.memory_size)


@torch.no_grad()
def _on_arrays(network: PixelDoomNet, *arrays: np.ndarray) -> list[np.ndarray]:
    inputs = (torch.from_numpy(array).to(network.learned.device) for array in arrays)
    return [output.cpu().numpy() for output in network(*inputs)]
