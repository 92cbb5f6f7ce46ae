"""Gymnasium wrappers. Their twins for vector envs are in `wrappers.vector`."""

from doom_hrl_envs.signals.level_replay import LevelSampler
from doom_hrl_envs.signals.memory.layout import memory_field
from doom_hrl_envs.signals.tally import Tally
from doom_hrl_envs.wrappers.awareness import Awareness
from doom_hrl_envs.wrappers.curriculum import RewardCurriculum
from doom_hrl_envs.wrappers.goals import GoalConditioned
from doom_hrl_envs.wrappers.guard import WallDashGuard
from doom_hrl_envs.wrappers.intrinsic import IntrinsicReward
from doom_hrl_envs.wrappers.memory import SpatialMemory
from doom_hrl_envs.wrappers.offers import find
from doom_hrl_envs.wrappers.options import CombinedOptions, Options
from doom_hrl_envs.wrappers.path_reward import PathReward
from doom_hrl_envs.wrappers.skills import Skill
from doom_hrl_envs.wrappers.views import ActionView, AwarenessView, PixelView
from doom_hrl_envs.wrappers.workers import Worker

__all__ = [
    "ActionView",
    "Awareness",
    "AwarenessView",
    "CombinedOptions",
    "GoalConditioned",
    "IntrinsicReward",
    "LevelSampler",
    "Options",
    "PathReward",
    "PixelView",
    "RewardCurriculum",
    "Skill",
    "SpatialMemory",
    "Tally",
    "WallDashGuard",
    "Worker",
    "find",
    "memory_field",
]
