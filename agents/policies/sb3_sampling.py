"""A quicker `predict` for SB3's own policies, which build a distribution for each of many heads."""

from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs.agents.policies.heads import checked_logits

_STOCK = (
    "stable_baselines3.common.policies.ActorCriticPolicy",
    "sb3_contrib.common.maskable.policies.MaskableActorCriticPolicy",
)


def is_stock(policy: Any) -> bool:
    """Whether `sample_heads` draws as its `predict` does. A subclass may act in any way."""
    kind, space = type(policy), getattr(policy, "action_space", None)
    has_heads = isinstance(space, spaces.MultiDiscrete) and not space.start.any()
    has_heads = has_heads and len(policy.observation_space.shape or ()) == 1
    is_unchanged = "predict" not in vars(policy)
    return f"{kind.__module__}.{kind.__name__}" in _STOCK and has_heads and is_unchanged


def sample_heads(policy: Any, observations: Any, action_masks: Any = True) -> np.ndarray:
    """[N, heads], with NumPy's global generator."""
    import torch

    if policy.training:
        policy.set_training_mode(False)
    with torch.no_grad():
        features = policy.pi_features_extractor(policy.obs_to_tensor(observations)[0].float())
        logits = policy.action_net(policy.mlp_extractor.forward_actor(features)).cpu().numpy()
    noisy = checked_logits(logits) + np.random.gumbel(size=logits.shape)
    heads = np.split(
        np.where(action_masks, noisy, -np.inf), policy.action_space.nvec.cumsum()[:-1], 1
    )
    return np.stack([head.argmax(1) for head in heads], 1)
