"""A GRU that forgets in the middle of a sequence, which torch's own cannot."""

from typing import Any

import torch


def gru_step(
    given: torch.Tensor, memory: torch.Tensor, weights: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    """The next memory, and then what its gradient needs. `given` is the input's share."""
    sizes = [2 * memory.shape[-1], memory.shape[-1]]
    gates, news = given.split(sizes, -1)
    own_gates, recalled = torch.nn.functional.linear(memory, weights).split(sizes, -1)
    reset, keep = (gates + own_gates).sigmoid_().chunk(2, -1)
    candidate = torch.addcmul(news, reset, recalled).tanh_()
    return torch.lerp(candidate, memory, keep), memory, reset, keep, recalled, candidate


class GruSequence(torch.autograd.Function):
    """Each step's memory, [T, N, width]. It is cleared after each step in `ends`.

    The gradient is written out, so that the weights get theirs from one product instead of T.
    """

    @staticmethod
    def forward(
        context: Any,
        given: torch.Tensor,
        memory: torch.Tensor,
        weights: torch.Tensor,
        ends: torch.Tensor,
    ) -> torch.Tensor:
        goes_on, context.steps = (~ends)[..., None].to(given.dtype), []
        for own, is_kept in zip(given, goes_on, strict=True):
            context.steps.append(gru_step(own, memory, weights))
            memory = context.steps[-1][0] * is_kept
        context.save_for_backward(weights, goes_on)
        return torch.stack([step[0] for step in context.steps])

    @staticmethod
    def backward(context: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (weights, goes_on), (count, envs, width) = context.saved_tensors, outer[0].shape
        of_given, of_own = outer[0].new_empty(2, count, envs, 3 * width)
        carried, aten = outer[0].new_zeros(envs, width), torch.ops.aten
        for t in reversed(range(count)):
            _, before, reset, keep, recalled, candidate = context.steps[t]
            of_memory = torch.addcmul(outer[0][t], carried, goes_on[t])
            kept = of_memory * keep
            of_news = aten.tanh_backward(of_memory - kept, candidate)
            of_reset = aten.sigmoid_backward(of_news * recalled, reset)
            of_keep = aten.sigmoid_backward(of_memory * (before - candidate), keep)
            torch.cat([of_reset, of_keep, of_news], 1, out=of_given[t])
            torch.cat([of_reset, of_keep, of_news * reset], 1, out=of_own[t])
            carried = kept.addmm_(of_own[t], weights)
        befores = torch.cat([step[1] for step in context.steps])
        return of_given, carried, of_own.flatten(0, 1).T @ befores, None
