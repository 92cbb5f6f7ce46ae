"""`stardoom train ppg`, and the stored forms of its policy."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from doom_hrl_envs.agents import policy
from doom_hrl_envs.agents.aware import policy_metadata
from doom_hrl_envs.agents.common import config as configs
from doom_hrl_envs.agents.common.checkpoints import load_checkpoint
from doom_hrl_envs.agents.common.devices import choose_device, reuse_memory, seeded
from doom_hrl_envs.agents.common.doom_networks import on_arrays
from doom_hrl_envs.agents.common.exporting import onnx_bytes
from doom_hrl_envs.agents.common.run import LAST, checkpoint_in, load_weights, open_run, run_config
from doom_hrl_envs.agents.moba_players import MobaAgent
from doom_hrl_envs.agents.ppg import games
from doom_hrl_envs.agents.ppg.config import PpgConfig, implied_by
from doom_hrl_envs.agents.ppg.gym_agent import GymAgent
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.trainer import Trainer
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.files import write_atomically
from doom_hrl_envs.moba.layout import OBSERVATION_SIZE
from doom_hrl_envs.moba.opponents import POLICY_VERSION_KEY, Policy
from doom_hrl_envs.onnx_models import OnnxModel
from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.curriculum_schedule import Schedule

ALGORITHM = "ppg"


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, PpgConfig, values, resume, implied_by(values))
    Schedule(config.rewards or None, None)  # refuses a bad file before the folder is made
    game, device = games.kind_of(config.env)(config), choose_device(config.device)
    reuse_memory()
    with seeded(config.seed):
        network = games.new_network(config, game.shape())
    if config.init and not (folder / LAST).exists():
        load_weights(network, Path(config.init), ALGORITHM)
    batch = config.envs * config.rollout
    with open_run(folder, ALGORITHM, config, math.ceil(config.steps / batch) * batch) as run:
        Trainer(run, game, network.to(device)).finish()


def load(source: Path) -> Agent:
    network, kind = _stored(source)
    if kind is games.Moba:
        # Through ONNX, so that a checkpoint plays exactly as its export does.
        return MobaAgent(Policy(OnnxModel(source, _onnx(network, kind))))
    if kind is games.Doom:
        return policy.PolicyAgent(on_arrays(network), network.memory_size, {})
    return GymAgent(network)


def export(source: Path, out: Path) -> None:
    write_atomically(out, _onnx(*_stored(source)))


def _stored(source: Path) -> tuple[ActorCritic, type[games.Game]]:
    path = checkpoint_in(source)
    state = load_checkpoint(path, ALGORITHM).state
    config = configs.build(PpgConfig, state["config"])
    if (kind := games.kind_of(config.env)) is games.Doom:
        layout.check_version(state["shape"].get("awareness_version"), path)
    network = games.new_network(config, state["shape"])
    load_weights(network, path, ALGORITHM)
    return network.eval(), kind


def _onnx(network: ActorCritic, kind: type[games.Game]) -> bytes:
    size = OBSERVATION_SIZE if kind is games.Moba else len(network.usual_inputs.mean)
    name, metadata = "observation", dict[str, object]({POLICY_VERSION_KEY: 1})
    if kind is games.Doom:
        name, metadata = "awareness", policy_metadata(policy.FORMAT, policy.VERSION, {})
    inputs, outputs = {name: (torch.zeros(2, size), "batch")}, ["logits"]
    if network.memory_size or kind is games.Doom:
        inputs["memory"] = (torch.zeros(2, network.memory_size), "batch")
        outputs.append("next_memory")
    return onnx_bytes(network, inputs, outputs, metadata)
