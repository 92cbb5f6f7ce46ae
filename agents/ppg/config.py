"""PPG's settings. `docs/ppg.md` explains each. The defaults suit the MOBA."""

from typing import Any, Literal, Self

from pydantic import model_validator

from doom_hrl_envs.agents.training.config import DOOM_AND_SKETCH, TrainingConfig, Values
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.registration import MOBA_ID, MOBA_IDS, MOBA_V1_ID, SKETCH_ID

_DOOM = {"memory": True, "width": 128, "gamma": 0.994, "learning_rate": 2.5e-3, "entropy": 0.01}
# What a run from a shipped policy takes over. Most of those files have no critic.
_OF_INIT: dict[str, dict[str, Any]] = {
    **{name: {"critic_warm_up": 24} for name in ("ppg", "baseline-1", "baseline-2", "baseline-3")},
    "ppg-multitask": {"env": MOBA_V1_ID, "width": 128},
}


class PpgConfig(TrainingConfig):
    inherited = ("width", "memory", "attention")

    steps: int = setting(36_000_000, 1, 10**12)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    validate_every: int = setting(2_000_000, 1)

    # The poster's ingredients, beside `curriculum`
    auxiliary: bool = True
    normalise: bool = True

    # The policy phase
    width: int = setting(256, 4, 1024)
    memory: bool = False
    attention: Literal["targets", "full"] = "targets"
    critic_warm_up: int = setting(0)
    minibatch: int = setting(2048, 2, 2**20)
    epochs: int = setting(1, 1, 100)
    learning_rate: float = setting(6e-3, 0, 1)
    weight_decay: float = setting(0.01, 0, 1)
    gamma: float = setting(0.995, 0, 1)
    gae_lambda: float = setting(0.95, 0, 1)
    clip: float = setting(0.2, 0, 1)
    dual_clip: float = setting(3.0, 1)
    entropy: float = setting(0.02)
    value_weight: float = setting(0.5)
    max_gradient: float = setting(1.0)

    # In the MOBA
    teacher: str = ""
    teacher_weight: float = setting(3.0)
    teacher_share: float = setting(0.4, 0.01, 1)

    # The auxiliary phase
    policy_updates: int = setting(8, 1, 1024)
    auxiliary_epochs: int = setting(1, 1, 100)
    auxiliary_learning_rate: float = setting(1.5e-3, 0, 1)
    kl_weight: float = setting(1.0)
    shield_trunk: bool = False

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        if (env := values.get("env", MOBA_ID)) in MOBA_IDS:
            return _OF_INIT.get(str(values.get("init")), {})
        if env not in DOOM_AND_SKETCH:
            return super().implied(values) | {"width": 64, "gamma": 0.99, "minibatch": 128}
        place = {"steps": 16_000_000} if env == SKETCH_ID else {"minibatch": 512}
        return super().implied(values) | _DOOM | place

    @model_validator(mode="after")
    def _check_moba(self) -> Self:
        for name, is_set in (("attention", self.attention != "targets"), ("teacher", self.teacher)):
            if is_set and self.env not in MOBA_IDS:
                raise ValueError(f"{name} does not apply to {self.env}")
        return self

    @property
    def updates_per_opponent(self) -> int:
        return self.policy_updates
