"""Muon (Jordan et al., 2024): momentum whose matrix is orthogonalised before each step.

torch's own does the orthogonalisation in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch

# The quintic Newton-Schulz iteration that pushes every singular value toward 1.
_A, _B, _C = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), wide, beta=_A)
    return wide.T if is_tall else wide


class Muon(torch.optim.Optimizer):
    """For hidden layers' matrices. Its steps are scaled so that Adam's learning rate suits it."""

    def __init__(
        self, matrices: Iterable[torch.Tensor], momentum: float = 0.9, weight_decay: float = 0.0
    ) -> None:
        super().__init__(matrices, {"lr": 1e-3, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                average = self.state[matrix].setdefault("average", torch.zeros_like(matrix))
                average.lerp_(matrix.grad, 1 - group["momentum"])
                direction = orthogonalised(matrix.grad.lerp(average, group["momentum"]))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)
