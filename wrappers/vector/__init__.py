"""The wrappers for vector envs, under the same names as their single twins."""

from doom_hrl_envs.wrappers.vector.views import ActionView

__all__ = ["ActionView"]
