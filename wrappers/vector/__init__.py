"""The wrappers for vector envs, under the same names as their single twins."""

from doom_hrl_envs.wrappers.awareness import VectorAwareness as Awareness
from doom_hrl_envs.wrappers.curriculum import VectorRewardCurriculum as RewardCurriculum
from doom_hrl_envs.wrappers.goals import VectorGoalConditioned as GoalConditioned
from doom_hrl_envs.wrappers.guard import VectorWallDashGuard as WallDashGuard
from doom_hrl_envs.wrappers.intrinsic import VectorIntrinsicReward as IntrinsicReward
from doom_hrl_envs.wrappers.memory import VectorSpatialMemory as SpatialMemory
from doom_hrl_envs.wrappers.path_reward import VectorPathReward as PathReward
from doom_hrl_envs.wrappers.vector_options import VectorCombinedOptions as CombinedOptions
from doom_hrl_envs.wrappers.vector_options import VectorOptions as Options
from doom_hrl_envs.wrappers.views import VectorActionView as ActionView
from doom_hrl_envs.wrappers.views import VectorAwarenessView as AwarenessView
from doom_hrl_envs.wrappers.views import VectorPixelView as PixelView

__all__ = [
    "ActionView",
    "Awareness",
    "AwarenessView",
    "CombinedOptions",
    "GoalConditioned",
    "IntrinsicReward",
    "Options",
    "PathReward",
    "PixelView",
    "RewardCurriculum",
    "SpatialMemory",
    "WallDashGuard",
]
