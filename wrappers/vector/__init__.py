"""The wrappers for vector envs, under the same names as their single twins."""

from doom_hrl_envs.wrappers.vector.awareness import Awareness
from doom_hrl_envs.wrappers.vector.curriculum import RewardCurriculum
from doom_hrl_envs.wrappers.vector.guard import WallDashGuard
from doom_hrl_envs.wrappers.vector.intrinsic import IntrinsicReward
from doom_hrl_envs.wrappers.vector.options import CombinedOptions
from doom_hrl_envs.wrappers.vector.path_reward import PathReward
from doom_hrl_envs.wrappers.vector.views import ActionView, AwarenessView, PixelView

__all__ = [
    "ActionView",
    "Awareness",
    "AwarenessView",
    "CombinedOptions",
    "IntrinsicReward",
    "PathReward",
    "PixelView",
    "RewardCurriculum",
    "WallDashGuard",
]
