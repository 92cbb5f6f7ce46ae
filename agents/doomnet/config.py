"""DoomNet's settings. `docs/baselines.md` explains each."""

from typing import Any, Literal, Self

from pydantic import model_validator

from doom_hrl_envs.agents.training.config import Values
from doom_hrl_envs.agents.training.doom_stages import BOLD_REWARD, DoomConfig
from doom_hrl_envs.core.config import key_of, setting
from doom_hrl_envs.core.registration import SKETCH_ID

# What each observation changes in the shared defaults.
_IMPLIED: dict[str, dict[str, Any]] = {
    "pixels": {
        "steps": 1_600_000, "engine_share": 1.0, "pixel_stride": 2, "episode_seconds": 45.0,
        "envs": 64, "engine_envs": 64, "minibatches": 4, "learning_rate": 2e-3,
        "gamma": 0.93, "gae_lambda": 0.85, "entropy": 0.03, "facing_reward": 0.15,
        "validate_every": 1_600_000, "engine_validation_episodes": 1,
    },
    "awareness": {
        "steps": 8_000_000, "engine_share": 0.0, "validate_every": 2_000_000, "learning_rate": 6e-3
    },
}  # fmt: skip
_TAUGHT = {"entropy": 5.0, "minibatches": 8}


class DoomNetConfig(DoomConfig):
    inherited = ("width", "observe", "pixel_stride")

    observe: Literal["pixels", "awareness"] = "pixels"
    epochs: int = setting(1, 1, 100)
    pixel_stride: int = setting(1, 1, 2)
    facing_reward: float = setting(0.0)
    teacher: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.teacher and not self.sees_pixels:
            raise ValueError("teacher needs observe = 'pixels'")
        if self.sees_pixels and (self.engine_share < 1 or self.env == SKETCH_ID):
            raise ValueError(
                "observe is 'pixels', and only ViZDoom draws frames: keep engine_share = 1 and a "
                "ViZDoom env, or set observe = 'awareness'"
            )
        return self

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        own = _IMPLIED.get(key_of(values.get("observe", "pixels")), {})
        taught = _TAUGHT if values.get("teacher") else {}
        return BOLD_REWARD | own | taught | super().implied(values)

    @property
    def sees_pixels(self) -> bool:
        return self.observe == "pixels"

    @property
    def action_heads(self) -> str:
        return "one_button"
