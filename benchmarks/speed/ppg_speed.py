"""PPG's training against Stable-Baselines3's PPO, on the MOBA."""

import contextlib
import time
from typing import Any

import gymnasium as gym

from doom_hrl_envs.benchmarks.speed.timer import scaled
from doom_hrl_envs.core import checks
from doom_hrl_envs.core.registration import MOBA_ID
from doom_hrl_envs.wrappers import vector


def measure_ppg(scale: float) -> dict[str, Any]:
    """Both have PPG's default batch and width, and make one pass over each rollout."""
    with checks.needs_extra("agents", "timing the learners"):
        from stable_baselines3 import PPO

        from doom_hrl_envs.agents.ppg.algorithm import PPG
        from doom_hrl_envs.agents.ppg.config import PpgConfig
        from doom_hrl_envs.agents.rl.devices import reuse_memory
        from doom_hrl_envs.agents.sb3 import SB3VecEnv
        from doom_hrl_envs.agents.training.moba_task import MobaTask

    config = PpgConfig()
    batch, updates = config.envs * config.rollout, scaled(config.policy_updates, scale)
    reuse_memory()
    ppg = PPG(config, MobaTask(config))
    ppg.prepare()
    (stage,) = ppg.stages()
    with contextlib.closing(ppg.task.training_envs(stage, ppg.policy)) as league:
        collector, cycles = ppg.collector(league, stage, 0), []
        for _ in range(4):
            start = time.perf_counter()
            for _ in range(updates):
                ppg.policy_phase(collector.collect(), 1.0)
            middle = time.perf_counter()
            ppg.auxiliary_phase(1.0)
            cycles.append((middle - start, time.perf_counter() - start))
    # The first cycle warms up.
    phase, overall = (3 * updates * batch / sum(times) for times in zip(*cycles[1:], strict=True))

    envs = gym.make_vec(MOBA_ID, config.envs, opponent="hard", autoreset_mode="same_step")
    envs = vector.ActionView(vector.RewardCurriculum(envs), "multi_discrete")
    with contextlib.closing(SB3VecEnv(envs)) as adapted:
        sizes = {"n_steps": config.rollout, "batch_size": config.minibatch, "n_epochs": 1}
        layers = {"net_arch": [config.width, config.width]}
        model = PPO("MlpPolicy", adapted, policy_kwargs=layers, device="cpu", seed=0, **sizes)  # type: ignore[arg-type]
        model.learn(batch)
        start = time.perf_counter()
        model.learn(updates * batch, reset_num_timesteps=False)
        stock = updates * batch / (time.perf_counter() - start)
    rates = {"PPG, policy phase": phase, "PPG, both phases": overall, "SB3's PPO": stock}
    return {"steps_per_second": {name: round(rate) for name, rate in rates.items()}}
