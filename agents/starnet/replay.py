"""Running the networks over a rollout again, with gradients, on the steps where each one acted."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.agents.starnet.network import MANAGER, MOTION, RESOURCE, StarNet
from doom_hrl_envs.agents.starnet.rollouts import Rollout
from doom_hrl_envs.wrappers.option_runner import IDLE


class Acts(NamedTuple):
    """`where`, [N, T], marks one role's steps. The others have a row for each of those."""

    where: torch.Tensor
    log_probs: torch.Tensor
    choices: torch.Tensor
    values: torch.Tensor


def masked_log_probs(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    # Finite, so that an unavailable option adds 0 to the entropy instead of NaN.
    return logits.masked_fill(~masks, -1e9).log_softmax(-1)


def motion_features(policy: StarNet, rollout: Rollout) -> torch.Tensor:
    steps = rollout.steps
    inputs = policy.motion.inputs(steps.awareness)
    with in_precision(policy.precision, policy):
        features, _ = policy.motion.unroll(inputs, steps.surroundings, rollout.memory, steps.ends)
    return features.float()


def replay(
    policy: StarNet, rollout: Rollout, roles: Sequence[int], features: torch.Tensor | None = None
) -> dict[int, Acts]:
    """A role that never acted is left out, so that no gradient reaches it."""
    steps, acts = rollout.steps, {}
    for role in roles:
        where = steps.choices[..., role] != IDLE
        if not where.any():
            continue
        awareness, choices = steps.awareness[where], steps.choices[where]
        if role == MOTION:
            own = (motion_features(policy, rollout) if features is None else features)[where]
            heard = choices[:, RESOURCE, None, None] - IDLE
            logits = policy.motion.logits(own, awareness).take_along_dim(heard, 1)[:, 0]
            values = policy.motion.own_critic(own)[:, 0]
        else:
            logits, values = policy.reactive(role)(policy.motion.inputs(awareness))
        log_probs = (
            masked_log_probs(logits, steps.masks[where])
            if role == MANAGER
            else logits.log_softmax(-1)
        )
        acts[role] = Acts(where, log_probs, choices[:, role], values)
    return acts
