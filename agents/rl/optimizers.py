"""Muon (Jordan et al., 2024): momentum whose matrix is orthogonalised before each step.

torch's own does the orthogonalisation in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from doom_hrl_envs.agents.rl.devices import in_precision
from doom_hrl_envs.core.errors import NotFiniteError

# The quintic Newton-Schulz iteration that pushes every singular value toward 1.
_A, _B, _C = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5
_MOMENTUM, _LEAST_SIDE = 0.9, 16
# A dead unit's momentum fades toward denormal numbers, which Intel's CPUs multiply very slowly.
_NEGLIGIBLE = 1e-7


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    wide = torch.nn.functional.hardshrink(wide, _NEGLIGIBLE)
    for _ in range(_ITERATIONS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), wide, beta=_A)
    return wide.T if is_tall else wide


class Muon(torch.optim.Optimizer):
    """For hidden matrices and kernels. Its steps are scaled so that Adam's rate suits it."""

    def __init__(self, matrices: Iterable[torch.Tensor], weight_decay: float = 0.0) -> None:
        settings = {"lr": 1e-3, "momentum": _MOMENTUM, "weight_decay": weight_decay}
        super().__init__(matrices, settings)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in (matrix for matrix in group["params"] if matrix.grad is not None):
                _step(matrix, self.state[matrix], group)


class MuonAdam(torch.optim.AdamW):
    """As `Optimizers`, for a library that takes one optimiser. Heads are known by being thin."""

    def __init__(self, weights: Iterable[torch.Tensor], **settings: Any) -> None:
        super().__init__(weights, **settings)
        self.param_groups[0]["momentum"] = _MOMENTUM

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        gradients = [weight.grad for weight in group["params"] if weight.grad is not None]
        _require_finite(torch.nn.utils.get_total_norm(gradients))
        for weight in group["params"]:
            is_hidden = weight.ndim > 1 and min(weight.flatten(1).shape) >= _LEAST_SIDE
            if is_hidden and weight.grad is not None:
                # Adam looks for a step count in every state that it loads.
                self.state[weight].setdefault("step", torch.zeros(()))
                _step(weight, self.state[weight], group)
                weight.grad = None
        super().step()


def _require_finite(gradient_norm: torch.Tensor) -> None:
    if not gradient_norm.isfinite():
        raise NotFiniteError("the gradient is NaN or infinite")


def _step(matrix: Any, state: dict[str, torch.Tensor], group: dict[str, Any]) -> None:
    average = state.setdefault("average", torch.zeros_like(matrix))
    average.lerp_(matrix.grad, 1 - group["momentum"])
    direction = matrix.grad.lerp(average, group["momentum"]).flatten(1)
    size = group["lr"] * 0.2 * max(direction.shape) ** 0.5
    matrix.mul_(1 - group["lr"] * group["weight_decay"])
    matrix.sub_(orthogonalised(direction).reshape(matrix.shape), alpha=size)


class Optimizers:
    """Muon for a network's hidden `matrices`, and Adam for its other weights."""

    def __init__(
        self,
        network: torch.nn.Module,
        matrices: Sequence[torch.Tensor],
        weight_decay: float,
        precision: str = "float32",
    ) -> None:
        self._network, self._precision = network, precision
        others = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
        self.parts: dict[str, torch.optim.Optimizer] = {
            "adam": torch.optim.Adam(others, eps=1e-6, foreach=True)
        }
        if matrices:
            self.parts["muon"] = Muon(matrices, weight_decay=weight_decay)

    def set_learning_rate(self, learning_rate: float) -> None:
        for optimizer in self.parts.values():
            optimizer.param_groups[0]["lr"] = learning_rate

    def optimizer_step(self, loss: torch.Tensor, max_gradient: float) -> None:
        """One step. Weights that the loss does not reach stay as they are."""
        self._network.zero_grad()
        loss.backward()
        _require_finite(torch.nn.utils.clip_grad_norm_(self._network.parameters(), max_gradient))
        with in_precision(self._precision, self._network):
            for optimizer in self.parts.values():
                optimizer.step()

    def named(self, prefix: str) -> dict[str, torch.optim.Optimizer]:
        return {prefix + name: part for name, part in self.parts.items()}
