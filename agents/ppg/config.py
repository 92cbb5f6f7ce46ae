"""PPG's settings. `docs/ppg.md` explains each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from doom_hrl_envs import checks
from doom_hrl_envs.agents.common.config import choice, setting
from doom_hrl_envs.agents.common.devices import DEVICES, PRECISIONS
from doom_hrl_envs.moba.bots import BOTS
from doom_hrl_envs.registration import DOOM_IDS, MOBA_ID, SKETCH_ID

# What each kind of env changes in the defaults, which suit the MOBA.
_SKETCH = {
    "memory": True,
    "width": 128,
    "steps": 16_000_000,
    "gamma": 0.994,
    "learning_rate": 2.5e-3,
    "entropy": 0.01,
}
_ENGINE = _SKETCH | {"envs": 32, "steps": 1_000_000, "minibatch": 512, "validate_every": 250_000}
_OTHER = {
    **{"width": 64, "envs": 16, "steps": 200_000, "gamma": 0.99, "minibatch": 128},
    **{"validate_every": 50_000, "validation_episodes": 16},
}


@dataclass(frozen=True)
class PpgConfig:
    env: str = MOBA_ID
    steps: int = setting(36_000_000, 1, 10**12)
    init: str = ""
    seed: int = setting(0, 0, 2**31 - 1)
    device: str = choice(*DEVICES)
    precision: str = choice(*PRECISIONS)

    # The poster's three ingredients
    auxiliary: bool = True
    normalise: bool = True
    curriculum: bool = True

    # The MOBA's reward and opponents
    stage_2_from: float = setting(0.1, 0, 1)
    stage_3_from: float = setting(0.4, 0, 1)
    rewards: str = ""
    bots: tuple[str, ...] = ("normal", "hard")
    bot_share: float = setting(0.5, 0, 1)
    pool_share: float = setting(0.2, 0, 1)
    pool_size: int = setting(16, 1, 100)
    pool_every: int = setting(1_000_000, 1)

    # The policy phase
    width: int = setting(256, 4, 1024)
    memory: bool = False
    envs: int = setting(512, 1, 32_768)
    rollout: int = setting(32, 2, 1024)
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

    # The auxiliary phase
    policy_updates: int = setting(8, 1, 1024)
    auxiliary_epochs: int = setting(1, 1, 100)
    auxiliary_learning_rate: float = setting(1.5e-3, 0, 1)
    kl_weight: float = setting(1.0)
    shield_trunk: bool = False

    validate_every: int = setting(2_000_000, 1)
    validation_episodes: int = setting(96, 1, 4096)
    checkpoint_seconds: float = setting(20.0)

    def __post_init__(self) -> None:
        if self.stage_2_from > self.stage_3_from:
            raise ValueError("setting stage_2_from must be at most stage_3_from")
        for bot in self.bots:
            checks.one_of("each of the setting bots", bot.lower(), BOTS)
        if self.bot_share and not self.bots:
            raise ValueError("setting bots is empty, so bot_share must be 0")

    def stage_at(self, progress: float) -> int:
        """Without the curriculum, the one reward is that of the last stage."""
        starts = (self.stage_2_from, self.stage_3_from)
        return 1 + sum(progress >= start or not self.curriculum for start in starts)


def implied_by(values: Mapping[str, Any]) -> dict[str, Any]:
    env = values.get("env", MOBA_ID)
    if env == MOBA_ID:
        return {}
    return _SKETCH if env == SKETCH_ID else _ENGINE if env in DOOM_IDS else _OTHER
