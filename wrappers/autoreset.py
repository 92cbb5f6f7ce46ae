"""Following the episodes of a vector env under any autoreset mode."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from doom_hrl_envs.core import batching, checks


class Episodes:
    """`is_over` marks the envs whose next action will be ignored."""

    def __init__(self, env: VectorEnv) -> None:
        self.mode = checks.autoreset(env.metadata.get("autoreset_mode", "next_step"))
        self.is_over, self._base = np.zeros(env.num_envs, bool), env.unwrapped

    def will_play(self) -> np.ndarray:
        """The envs that are neither over nor held."""
        return ~(self.is_over | self._held())

    def restore(self) -> None:
        """Call after the env's `set_state`."""
        self.is_over = self._base.is_over.copy()  # type: ignore[attr-defined]

    def _held(self) -> Any:
        return getattr(self._base, "held", np.False_)

    def reset(self, options: dict[str, Any] | None) -> np.ndarray:
        """Call before the env's reset, which may consume the mask. Returns the envs it starts."""
        mask = batching.reset_mask(options, len(self.is_over))
        self.is_over = self.is_over & ~mask
        return mask

    def step(self, ended: np.ndarray) -> np.ndarray:
        """Returns the envs whose new observation begins an episode."""
        if self.mode is AutoresetMode.SAME_STEP:
            return ended
        was_over = self.is_over
        if self.mode is AutoresetMode.NEXT_STEP:
            self.is_over = ended | was_over & self._held()
            return was_over & ~self._held()
        self.is_over = was_over | ended
        return np.zeros_like(ended)


def before_autoreset(observations: Any, info: dict[str, Any]) -> Any:
    """The batch as each env's step left it: with the final observation of any that was reset."""
    if "final_obs" not in info:
        return observations
    slots = np.flatnonzero(info["_final_obs"])

    def patched(batch: np.ndarray, *finals: np.ndarray) -> np.ndarray:
        batch = batch.copy()
        batch[slots] = finals
        return batch

    return batching.map_arrays(patched, observations, *info["final_obs"][slots])


def stepped_info(info: dict[str, Any]) -> dict[str, Any]:
    """The info as each env's step left it."""
    if "final_info" not in info:
        return info
    return batching.where(info["_final_info"], info["final_info"], info)


def split_finals(info: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys that are there in every step, and those that an autoreset has added."""
    finals = {key: part for key, part in info.items() if key.lstrip("_").startswith("final_")}
    return {key: part for key, part in info.items() if key not in finals}, finals


def add_step_info(
    info: dict[str, Any], columns: dict[str, Any], at_reset: dict[str, Any]
) -> dict[str, Any]:
    """`info` with columns that describe a step. Envs reset in it have them in `final_info`."""
    added = {}
    if "final_info" in info:
        ended = info["_final_info"]
        added["final_info"] = info["final_info"] | batching.with_masks(columns, ended)
        columns = batching.where(ended, at_reset, columns)
    return info | added | batching.with_masks(columns, np.ones(_length(columns), bool))


def _length(columns: Any) -> int:
    return _length(next(iter(columns.values()))) if isinstance(columns, dict) else len(columns)
