"""A trained policy as an agent, and as an ONNX file that plays without torch."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from doom_hrl_envs.agents.common.checkpoints import Checkpoint, Tensors, load_checkpoint
from doom_hrl_envs.agents.common.run import checkpoint_in
from doom_hrl_envs.agents.policy import PolicyAgent, check_awareness_version, policy_metadata
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.files import write_atomically
from doom_hrl_envs.signals import layout

ALGORITHM = "ppo"


def weights_of(checkpoint: Checkpoint, source: Path) -> Tensors:
    check_awareness_version(checkpoint.state.get("awareness_version"), source)
    return checkpoint.part("policy")


def load_policy(path: Path) -> ActorCritic:
    """The policy of a checkpoint, or of a run folder's best one."""
    path = checkpoint_in(path)
    checkpoint = load_checkpoint(path, ALGORITHM)
    weights = weights_of(checkpoint, path)
    try:
        policy = ActorCritic(len(weights["mixer.bias"]))
        policy.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise ValueError(f"{path} does not hold the weights of a ppo policy: {error}") from None
    return policy


def agent_of(policy: ActorCritic, is_batched: bool = True) -> PolicyAgent:
    @torch.no_grad()
    def forward(awareness: np.ndarray, memory: np.ndarray) -> list[np.ndarray]:
        inputs = (torch.from_numpy(array).to(policy.centre.device) for array in (awareness, memory))
        return [output.cpu().numpy() for output in policy(*inputs)]

    return PolicyAgent(forward, policy.width, is_batched)


def export_policy(source: Path, out: Path) -> None:
    batch = torch.export.Dim("batch")
    policy = load_policy(source).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            policy,
            (torch.zeros(2, layout.SIZE), torch.zeros(2, policy.width)),
            input_names=["awareness", "memory"],
            output_names=["logits", "next_memory"],
            dynamic_shapes=({0: batch}, {0: batch}),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, with the paths of this installation.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    for key, value in policy_metadata().items():
        model.metadata_props.add(key=key, value=value)
    write_atomically(out, model.SerializeToString())
