"""Gymnasium wrappers. Their twins for vector envs are in `wrappers.vector`."""

from doom_hrl_envs.wrappers.views import ActionView

__all__ = ["ActionView"]
