"""The training stack: tasks, the collector, the trainer, checkpoints and run folders."""

from doom_hrl_envs.core import checks
from doom_hrl_envs.core.config import setting

with checks.needs_extra("agents", "training"):
    from doom_hrl_envs.agents.rl.networks import Policy
    from doom_hrl_envs.agents.training.algorithm import Algorithm
    from doom_hrl_envs.agents.training.config import TrainingConfig
    from doom_hrl_envs.agents.training.policy_actor import Rollout
    from doom_hrl_envs.agents.training.task import Progress, Task

__all__ = ["Algorithm", "Policy", "Progress", "Rollout", "Task", "TrainingConfig", "setting"]
