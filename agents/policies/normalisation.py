"""The observation statistics of a Stable-Baselines3 model that trained under `VecNormalize`."""

import copy
from typing import Any

import numpy as np

from doom_hrl_envs.core.errors import InputError


class Normaliser:
    """Frozen, and apart from the `VecNormalize`, which holds the training envs."""

    def __init__(self, source: Any) -> None:
        self._moments = copy.deepcopy(source.obs_rms) if source.norm_obs else None
        self._clip, self._epsilon = source.clip_obs, source.epsilon

    def __call__(self, observation: Any) -> Any:
        if isinstance(self._moments, dict):
            scaled = {
                key: self._scaled(observation[key], own) for key, own in self._moments.items()
            }
            return observation | scaled
        return observation if self._moments is None else self._scaled(observation, self._moments)

    def fits(self, shapes: list[Any]) -> bool:
        """Whether its statistics are of observations with these shapes."""
        own = self._moments.values() if isinstance(self._moments, dict) else [self._moments]
        return all(moments is None or moments.mean.shape in shapes for moments in own)

    def _scaled(self, values: np.ndarray, moments: Any) -> np.ndarray:
        standard = (values - moments.mean) / np.sqrt(moments.var + self._epsilon)
        return standard.clip(-self._clip, self._clip).astype(np.float32)


def normaliser_of(model: Any) -> Normaliser | None:
    """Refuses a model that needs statistics and has none."""
    if (source := model.get_vec_normalize_env()) is not None:
        return Normaliser(source)
    if saw_normalised(model):
        raise InputError(
            "this model was trained under VecNormalize, and its statistics are missing. Save them "
            "beside the model with env.save('NAME_vecnormalize.pkl'), where the model is NAME.zip; "
            "or in Python, load the model with env=VecNormalize.load(...)"
        )
    return None


def saw_normalised(model: Any) -> bool:
    """By the last observations that SB3 keeps: those it saw, and the env's own."""
    seen, raw = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    if raw is None:
        return False
    if seen is None:  # dropped in loading; only an off-policy model keeps `raw` in any case
        return not hasattr(model, "replay_buffer")
    keys = list(raw) if isinstance(raw, dict) else None
    spaces = model.observation_space
    parts = [(seen[k], raw[k], spaces[k]) for k in keys] if keys else [(seen, raw, spaces)]
    return any(_is_rescaled(*part) for part in parts)


def _is_rescaled(seen: np.ndarray, raw: np.ndarray, space: Any) -> bool:
    """The two may be from different steps, so they are compared by kind: flags stay exactly 1."""
    is_outside = hasattr(space, "low") and ((seen < space.low) | (seen > space.high)).any()
    has_lost_flags = (raw == 1).any() and not (seen == 1).any()
    return bool(seen.dtype != raw.dtype or is_outside or has_lost_flags)
