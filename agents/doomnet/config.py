"""DoomNet's settings. `docs/baselines.md` explains each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from doom_hrl_envs.agents.common.config import choice, setting
from doom_hrl_envs.agents.common.doom_config import BOLD_REWARD, DoomConfig, implied_by_env
from doom_hrl_envs.registration import SKETCH_ID

# What each observation changes in the shared defaults.
_IMPLIED: dict[str, dict[str, Any]] = {
    "pixels": {
        **{"steps": 1_600_000, "engine_share": 1.0, "pixel_stride": 2, "episode_seconds": 45.0},
        **{"envs": 64, "engine_envs": 64, "minibatches": 4, "learning_rate": 2e-3},
        **{"gamma": 0.93, "gae_lambda": 0.85, "entropy": 0.03, "facing_reward": 0.15},
        **{"validate_every": 1_600_000, "engine_validation_episodes": 1},
    },
    "awareness": {
        **{"steps": 8_000_000, "engine_share": 0.0, "validate_every": 2_000_000},
        "learning_rate": 6e-3,
    },
}
_TAUGHT = {"entropy": 5.0, "minibatches": 8}


@dataclass(frozen=True)
class DoomNetConfig(DoomConfig):
    observe: str = choice(*_IMPLIED)
    epochs: int = setting(1, 1, 100)
    pixel_stride: int = setting(1, 1, 2)
    facing_reward: float = setting(0.0)
    teacher: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teacher and not self.sees_pixels:
            raise ValueError("setting teacher needs observe = 'pixels'")
        if self.sees_pixels and (self.engine_share < 1 or self.env == SKETCH_ID):
            raise ValueError(
                "only ViZDoom draws frames: keep engine_share = 1 and a ViZDoom env, "
                "or set observe = 'awareness'"
            )

    @property
    def sees_pixels(self) -> bool:
        return self.observe == "pixels"


def implied_by(values: Mapping[str, Any]) -> dict[str, Any]:
    observe = str(values.get("observe", DoomNetConfig.observe)).lower()
    taught = _TAUGHT if values.get("teacher") else {}
    return BOLD_REWARD | _IMPLIED.get(observe, {}) | taught | implied_by_env(values)
