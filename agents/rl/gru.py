"""A GRU that forgets in the middle of a sequence, which torch's own cannot."""

from typing import Any

import torch


def gru_step(
    given: torch.Tensor, memory: torch.Tensor, weights: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    """The next memory, and then what its gradient needs. `given` is the input's share."""
    sizes = [2 * memory.shape[-1], memory.shape[-1]]
    gates, news = given.split(sizes, -1)
    # The weights may be in a shorter type than the memory, which must keep small changes.
    own = torch.nn.functional.linear(memory.to(weights.dtype), weights).to(memory.dtype)
    own_gates, recalled = own.split(sizes, -1)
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
        of_given = outer[0].new_empty(count, envs, 3 * width)
        of_own = torch.empty_like(of_given, dtype=weights.dtype)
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
            if weights.dtype == kept.dtype:
                carried = kept.addmm_(of_own[t], weights)
            else:
                carried = kept.add_(of_own[t] @ weights)
        befores = torch.cat([step[1] for step in context.steps]).to(weights.dtype)
        return of_given, carried, of_own.flatten(0, 1).T @ befores, None


def unroll_gru(
    given: torch.Tensor, memory: torch.Tensor, weights: torch.Tensor, ends: torch.Tensor | None
) -> torch.Tensor:
    """Each step's memory, [T, N, width], in float32. Without `ends`, T is 1.

    The products are in the type of `given`, as autocast has left it.
    """
    with torch.autocast(given.device.type, enabled=False):
        given, weights = given.float(), weights.to(given.dtype)
        if ends is None:
            return gru_step(given[0], memory, weights)[0][None]
        return GruSequence.apply(given, memory, weights, ends)
