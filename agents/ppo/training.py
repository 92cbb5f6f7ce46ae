"""`stardoom train ppo`: a flat recurrent PPO on the awareness vector, stage by stage."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from doom_hrl_envs.agents.common.checkpoints import optimizer_tensors, restore_optimizer
from doom_hrl_envs.agents.common.devices import choose_device, one_thread
from doom_hrl_envs.agents.common.run import BEST, LAST, Run, open_run, run_config
from doom_hrl_envs.agents.episodes import episode_seed, plan_maps, run_episodes
from doom_hrl_envs.agents.ppo.config import PPOConfig
from doom_hrl_envs.agents.ppo.learner import Learner
from doom_hrl_envs.agents.ppo.loop import iterate
from doom_hrl_envs.agents.ppo.network import ActorCritic
from doom_hrl_envs.agents.ppo.playing import ALGORITHM, agent_of, load_policy, weights_of
from doom_hrl_envs.agents.ppo.stages import Stage, Task, plan_stages
from doom_hrl_envs.agents.scores import scores
from doom_hrl_envs.signals import layout


def train(folder: Path, values: Mapping[str, Any], resume: bool = False) -> None:
    config = run_config(folder, ALGORITHM, PPOConfig, values, resume)
    task, stages, device = Task(config), plan_stages(config), choose_device(config.device)
    with one_thread():
        policy = _first_policy(config, is_resumed=(folder / LAST).exists()).to(device)
        total = sum(stage.iterations * stage.envs * config.rollout for stage in stages)
        with open_run(folder, ALGORITHM, config, total) as run:
            trainer = _Trainer(run, config, task, Learner(policy, config))
            for stage in stages:
                trainer.finish(stage)


class _Trainer:
    def __init__(self, run: Run, config: PPOConfig, task: Task, learner: Learner) -> None:
        self._run, self._config, self._task, self._learner = run, config, task, learner
        self._steps, self._saved_at = 0, run.seconds
        # By stage: the iterations done, and the best validation AMAT.
        self._done: dict[str, int] = {}
        self._best: dict[str, float] = {}
        if run.resumed:
            state = run.resumed.state
            self._steps, self._done, self._best = state["steps"], state["done"], state["best"]
            learner.policy.load_state_dict(weights_of(run.resumed, run.folder / LAST))
            for name, optimizer in learner.optimizers.items():
                restore_optimizer(optimizer, run.resumed.part(name))

    def finish(self, stage: Stage) -> None:
        config = self._config
        first, batch = self._done.get(stage.name, 0), stage.envs * config.rollout
        if first == stage.iterations:
            return
        if stage.name not in self._best and (self._steps or config.init):
            # Scores from the sketch and from the engine do not compare, so the contest restarts.
            self._validate(stage)
        seed = episode_seed(config.seed, self._steps)
        with (
            contextlib.closing(self._task.training_envs(stage)) as envs,
            contextlib.closing(iterate(envs, self._learner, config, stage, first, seed)) as loop,
        ):
            for iteration, (figures, finished) in enumerate(loop, first + 1):
                is_last = iteration == stage.iterations
                self._steps += batch
                self._done[stage.name] = iteration
                self._report(stage, figures, finished)
                if is_last or self._steps % config.validate_every < batch:
                    self._validate(stage)
                elif self._run.seconds - self._saved_at >= config.checkpoint_seconds:
                    self._save(LAST)

    def _report(self, stage: Stage, figures: dict[str, float], finished: list[dict]) -> None:
        text = f"{stage.name}, {self._steps / max(self._run.seconds, 1):,.0f} steps/s"
        if finished:
            figures |= _prefixed("train", scores(finished))
            text += f", passing {figures['train/pass_rate']:.0%}"
        self._run.log(self._steps, stage.name, figures)
        self._run.show(self._steps, text)

    def _validate(self, stage: Stage) -> None:
        """Score the policy, keep it if it is the stage's best, and save the last checkpoint."""
        agent = agent_of(self._learner.policy)
        plans = plan_maps(len(self._task.validation_maps), stage.validation_episodes, seed=0)
        with contextlib.closing(agent.attach(self._task.validation_envs(stage))) as envs:
            figures = scores([info for _, info in run_episodes(agent, envs, plans)])
        self._run.log(self._steps, stage.name, _prefixed(f"{stage.name}_validation", figures))
        if figures["amat"] <= self._best.get(stage.name, figures["amat"]):
            self._best[stage.name] = figures["amat"]
            self._save(BEST)
        self._save(LAST)

    def _save(self, name: str) -> None:
        parts = {"policy": self._learner.policy.state_dict()}
        if name == LAST:
            parts |= {key: optimizer_tensors(o) for key, o in self._learner.optimizers.items()}
        state = {"done": self._done, "best": self._best, "awareness_version": layout.VERSION}
        self._run.save(name, self._steps, state, **parts)
        self._saved_at = self._run.seconds


def _first_policy(config: PPOConfig, is_resumed: bool) -> ActorCritic:
    if config.init and not is_resumed:
        policy = load_policy(Path(config.init))
        if policy.width != config.width:
            raise ValueError(f"{config.init} has width {policy.width}; set width to the same")
        return policy
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        return ActorCritic(config.width)


def _prefixed(group: str, figures: dict[str, Any]) -> dict[str, float]:
    return {f"{group}/{name}": value for name, value in figures.items() if value is not None}
