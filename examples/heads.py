"""A distribution for `MultiDiscrete` actions, which TorchRL and Tianshou leave to their users."""

import numpy as np
import torch


class Heads(torch.distributions.Independent):
    """`logits` are [..., heads x longest]. A shorter head is padded with choices never taken."""

    def __init__(self, logits: torch.Tensor, sizes: np.ndarray) -> None:
        padding = torch.tensor(np.where(np.arange(max(sizes)) < sizes[:, None], 0, -60.0)).float()
        padded = logits.unflatten(-1, padding.shape) + padding
        super().__init__(torch.distributions.Categorical(logits=padded), 1)
