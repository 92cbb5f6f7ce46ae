"""What our vector envs have in common: reset arguments, and `info` in Gymnasium's batched form."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from doom_hrl_envs.core.errors import InputError


def reset_mask(options: dict[str, Any] | None, count: int) -> np.ndarray:
    """Which envs a reset applies to."""
    mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
    if mask.shape != (count,) or mask.dtype != bool:
        raise InputError(f"options['reset_mask'] must be {count} bools; got {mask!r}")
    return mask


def per_env(name: str, value: Any, count: int) -> list[Any]:
    """A list with one entry per env, from such a list or from one value for all."""
    if not isinstance(value, list | tuple | np.ndarray):
        return [value] * count
    if len(value) != count:
        raise InputError(f"{name} must have one entry for each of {count} envs; got {len(value)}")
    return list(value)


def reseed(
    rngs: list[Any], seed: int | Sequence[int | None] | None, mask: np.ndarray, stream: int = 0
) -> None:
    """Seed env i as Gymnasium's vector envs do: with `seed + i`, or with `seed[i]`.

    One that has neither a seed nor a generator gets a random one. A wrapper asks for another
    `stream`, so that its numbers are not the env's own.
    """
    if isinstance(seed, int | np.integer):
        seed = [int(seed) + slot for slot in range(len(rngs))]
    for slot, own in enumerate(per_env("seed", seed, len(rngs))):
        if mask[slot] and (own is not None or rngs[slot] is None):
            rngs[slot] = seeding.np_random(int(own) if isinstance(own, np.integer) else own)[0]
            if stream:
                rngs[slot] = rngs[slot].spawn(stream)[-1]


def with_masks(columns: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    """`columns` with a `_key` beside each key, which says for which envs the key holds."""
    info = {}
    for key, column in columns.items():
        info[key] = with_masks(column, mask) if isinstance(column, dict) else column
        info[f"_{key}"] = mask
    return info


def unbatch(batch: Any, slot: int) -> Any:
    """One env's part of a batched observation or info, as a single env would give it."""
    if isinstance(batch, dict):
        return {key: unbatch(part, slot) for key, part in batch.items() if key[0] != "_"}
    part = batch[slot]
    return part.item() if isinstance(part, np.generic) else part


def as_batch(single: Any) -> Any:
    """An observation or info as a batch of one."""
    return map_arrays(lambda part: np.asarray(part)[None], single)


def take(batch: Any, slots: np.ndarray) -> Any:
    return map_arrays(lambda part: part[slots], batch)


def concatenate(batches: Sequence[Any]) -> Any:
    return map_arrays(lambda *parts: np.concatenate(parts), *batches)


def where(mask: np.ndarray, chosen: Any, otherwise: Any) -> Any:
    """Rows of `chosen` where the mask holds, for the keys that both have."""
    if isinstance(otherwise, dict):
        return {key: where(mask, chosen[key], otherwise[key]) for key in chosen if key in otherwise}
    return np.where(mask, chosen.T, otherwise.T).T


def map_arrays(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Apply a function to the arrays in equally nested dicts and tuples."""
    if isinstance(first, dict):
        return {key: map_arrays(function, first[key], *(o[key] for o in others)) for key in first}
    if isinstance(first, tuple):
        return tuple(map_arrays(function, *parts) for parts in zip(first, *others, strict=True))
    return function(first, *others)


def add_finals(
    info: dict[str, Any], ended: np.ndarray, observations: Any, columns: dict[str, Any]
) -> None:
    """Add `final_obs` and `final_info`, for the envs that were reset in the same step."""
    final_obs = np.full(len(ended), None, object)
    for slot in np.flatnonzero(ended).tolist():
        final_obs[slot] = unbatch(observations, slot)
    info |= with_masks({"final_obs": final_obs, "final_info": columns}, ended)
