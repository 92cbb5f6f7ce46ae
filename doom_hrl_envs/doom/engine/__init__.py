"""The ViZDoom process, and what keeps it in hand."""

from doom_hrl_envs.doom.engine.engine import TICS_PER_SECOND, EngineError

__all__ = ["TICS_PER_SECOND", "EngineError"]
