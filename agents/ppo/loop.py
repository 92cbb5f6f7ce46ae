"""PPO's loop.

One thread plays the next rollout while another learns from the last, so the policy that plays is
always one update old. That keeps two cores busy, and a seed still gives the same weights.
"""

import copy
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.ppo.config import PPOConfig
from doom_hrl_envs.agents.ppo.learner import Learner
from doom_hrl_envs.agents.ppo.rollouts import Collector
from doom_hrl_envs.agents.ppo.stages import Stage

# The learning rate falls linearly over a stage, to this share. The entropy bonus follows it.
_FINAL_SHARE = 0.03


def iterate(
    envs: VectorEnv, learner: Learner, config: PPOConfig, stage: Stage, first: int, seed: int
) -> Generator[tuple[dict[str, float], list[dict[str, Any]]], None, None]:
    """After each update from number `first` on, yield its losses and the episodes that ended."""
    collector = Collector(envs, copy.deepcopy(learner.policy), config, seed)
    with ThreadPoolExecutor(1) as actor:
        upcoming = actor.submit(collector.collect)
        for iteration in range(first, stage.iterations):
            rollout = upcoming.result()
            finished, collector.finished = collector.finished, []
            if iteration + 1 < stage.iterations:
                collector.policy.load_state_dict(learner.policy.state_dict())
                upcoming = actor.submit(collector.collect)
            rate = stage.learning_rate * (1 - (1 - _FINAL_SHARE) * iteration / stage.iterations)
            bonus = config.entropy * rate / (config.learning_rate or 1)
            yield learner.update(rollout, rate, bonus), finished
