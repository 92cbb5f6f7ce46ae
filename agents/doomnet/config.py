"""DoomNet's settings. `docs/baselines.md` explains each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from doom_hrl_envs.agents.common.config import choice, setting
from doom_hrl_envs.agents.common.doom_config import DoomConfig, implied_by_env
from doom_hrl_envs.registration import SKETCH_ID

# What each observation changes in the shared defaults.
_IMPLIED: dict[str, dict[str, Any]] = {
    "pixels": {
        **{"steps": 2_000_000, "engine_share": 1.0, "width": 256, "learning_rate": 1e-3},
        **{"envs": 32, "minibatches": 4, "validate_every": 500_000, "episode_seconds": 60.0},
        "engine_validation_episodes": 1,
    },
    "awareness": {"steps": 8_000_000, "engine_share": 0.0, "validate_every": 2_000_000},
}


@dataclass(frozen=True)
class DoomNetConfig(DoomConfig):
    observe: str = choice(*_IMPLIED)
    epochs: int = setting(1, 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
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
    return _IMPLIED.get(observe, {}) | implied_by_env(values)
