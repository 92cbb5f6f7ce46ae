"""StarNet's settings and named recipes. `docs/starnet.md` explains each."""

from typing import Any, Literal, Self

from pydantic import model_validator

from doom_hrl_envs.agents.shipped import is_shipped
from doom_hrl_envs.agents.training.config import Values
from doom_hrl_envs.agents.training.doom_stages import DoomConfig
from doom_hrl_envs.core.config import key_of, setting

# What each recipe changes in the defaults. A user's own settings come after it.
RECIPES: dict[str, dict[str, Any]] = {
    "default": {"steps": 8_000_000, "validate_every": 2_000_000},
    "paper": {
        "update": "a2c",
        "shaping": False,
        "steps": 4_000_000,
        "pretrain_share": 0.25,
        "intrinsic_weight": 0.1,
        "gamma": 0.99,
        "entropy": 0.01,
        "envs": 128,
        "minibatches": 4,
        "engine_share": 0.0,
        "validate_every": 500_000,
        "validation_episodes": 4,
        "patience": 4,
    },
}
# The paper's ablations, as the settings that they stand for.
ABLATIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "nori": {"joint_intrinsic": False, "shaping": False},
    "nodepth": {"depth": False},
    "noexit": {"exit_labels": False},
}
# What starting from a shipped agent changes in the defaults. Version 1 has no critics.
_FROM_SHIPPED: dict[str, dict[str, Any]] = {
    "starnet": {"spatial_memory": True, "guard_chance": 0.1},
    "starnet-oracle": {"spatial_memory": True, "guard_chance": 0.1},
    "starnet-v1": {"critic_warm_up": 30},
    "starnet-v1-oracle": {"critic_warm_up": 30},
}


class StarNetConfig(DoomConfig):
    inherited = ("width", "spatial_memory", "guard_chance", "threat_critic")

    recipe: Literal["default", "paper"] = "default"
    ablation: Literal["none", "nori", "nodepth", "noexit"] = "none"
    update: Literal["ppo", "a2c"] = "ppo"
    joint_intrinsic: bool = True
    intrinsic_weight: float = setting(0.01)
    pretrain_share: float = setting(0.0, 0, 0.9)
    teacher: str = ""
    teacher_weight: float = setting(3.0)
    teacher_replays: int = setting(0, 0, 1024)
    spatial_memory: bool = False
    guard_chance: float = setting(1.0, 0, 1)
    threat_critic: bool = False
    threat_weight: float = setting(0.7)
    critic_warm_up: int = setting(0)
    precision: Literal["auto", "float32", "bfloat16"] = "float32"

    # A2C's, from the paper
    manager_learning_rate: float = setting(1e-3, 0, 1)
    motion_learning_rate: float = setting(1e-2, 0, 1)
    worker_learning_rate: float = setting(1e-3, 0, 1)
    manager_batch: int = setting(32, 1, 4096)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ablation == "nori" and not (self.pretrain_share or self.init):
            raise ValueError("ablation nori keeps pre-trained workers; set pretrain_share or init")
        if self.teacher and self.update != "ppo":
            raise ValueError("teacher needs update = 'ppo'")
        for name, value in ABLATIONS[self.ablation].items():
            if getattr(self, name) != value:
                raise ValueError(f"ablation {self.ablation} needs {name} = {str(value).lower()}")
        return self

    @classmethod
    def implied(cls, values: Values) -> dict[str, Any]:
        recipe, ablation = key_of(values.get("recipe", "default")), key_of(values.get("ablation"))
        named = RECIPES.get(recipe, {}) | ABLATIONS.get(ablation, {})
        init = str(values.get("init"))
        shipped = _FROM_SHIPPED.get(init, {}) if is_shipped(init) else {}
        return super().implied(values) | shipped | named
