"""Gymnasium wrappers. Their twins for vector envs are in `wrappers.vector`."""

from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.awareness import Awareness
from doom_hrl_envs.wrappers.curriculum import RewardCurriculum
from doom_hrl_envs.wrappers.guard import WallDashGuard
from doom_hrl_envs.wrappers.intrinsic import IntrinsicReward
from doom_hrl_envs.wrappers.offers import find
from doom_hrl_envs.wrappers.options import CombinedOptions
from doom_hrl_envs.wrappers.path_reward import PathReward
from doom_hrl_envs.wrappers.views import ActionView, AwarenessView, PixelView
from doom_hrl_envs.wrappers.workers import Worker

__all__ = [
    "ActionView",
    "Awareness",
    "AwarenessView",
    "CombinedOptions",
    "IntrinsicReward",
    "PathReward",
    "PixelView",
    "RewardCurriculum",
    "Tally",
    "WallDashGuard",
    "Worker",
    "find",
]
