"""Taking a learner through the stages of a run, with validation and checkpoints."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.common.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.common.devices import choose_device, one_thread, reuse_memory, seeded
from doom_hrl_envs.agents.common.doom_config import DoomConfig
from doom_hrl_envs.agents.common.doom_stages import Stage, Task, sensing_in
from doom_hrl_envs.agents.common.run import BEST, LAST, Run, load_weights, open_run
from doom_hrl_envs.agents.episodes import episode_seed, plan_maps, run_episodes
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.scores import scores
from doom_hrl_envs.doom.game import TIME_LIMIT
from doom_hrl_envs.signals import layout

# The learning rate falls linearly over a stage, to this share.
_FINAL_SHARE = 0.03
Figures = dict[str, float]


class Collector(Protocol):
    """Plays with its own copy of the policy. `finished` gathers the episodes that ended."""

    policy: Any
    finished: list[dict[str, Any]]

    def collect(self) -> Any: ...


class Learner(Protocol):
    policy: Any

    def collector(self, envs: VectorEnv, stage: Stage, seed: int) -> Collector: ...

    def may_lag(self, stage: Stage) -> bool:
        """Whether it can learn from a policy that is one update old."""
        ...

    def update(self, rollout: Any, stage: Stage, share: float) -> Figures:
        """`share` falls from 1 to nearly 0 over the stage."""
        ...

    def agent(self, sensing: dict[str, Any]) -> Agent: ...

    def tensors(self) -> dict[str, Tensors]:
        """What `restore` needs beside the policy's weights."""
        ...

    def restore(self, checkpoint: Checkpoint) -> None: ...


def train_in_stages(
    folder: Path,
    algorithm: str,
    config: DoomConfig,
    stages: Sequence[Stage],
    new_policy: Callable[[], torch.nn.Module],
    new_learner: Callable[[Any], Learner],
) -> None:
    task, device = Task(config), choose_device(config.device)
    reuse_memory()
    with one_thread():
        with seeded(config.seed):
            policy = new_policy()
        if config.init and not (folder / LAST).exists():
            load_weights(policy, Path(config.init), algorithm)
        learner = new_learner(policy.to(device))
        total = sum(stage.iterations * stage.envs * config.rollout for stage in stages)
        with open_run(folder, algorithm, config, total) as run:
            trainer = _Trainer(run, config, task, learner)
            for stage in stages:
                trainer.finish(stage)


def iterate(
    envs: VectorEnv, learner: Learner, stage: Stage, first: int, seed: int
) -> Generator[tuple[Figures, list[dict[str, Any]]], None, None]:
    """After each update from number `first` on, yield its losses and the episodes that ended.

    If the learner allows it, one thread plays the next rollout while this one learns from the
    last. That keeps two cores busy, and a seed still gives the same weights.
    """
    collector, upcoming = learner.collector(envs, stage, seed), None
    with ThreadPoolExecutor(1) as actor:

        def play() -> Any:
            collector.policy.load_state_dict(learner.policy.state_dict())
            return actor.submit(collector.collect)

        for iteration in range(first, stage.iterations):
            rollout = (upcoming or play()).result()
            finished, collector.finished = collector.finished, []
            is_ahead = learner.may_lag(stage) and iteration + 1 < stage.iterations
            upcoming = play() if is_ahead else None
            share = 1 - (1 - _FINAL_SHARE) * iteration / stage.iterations
            yield learner.update(rollout, stage, share), finished


class _Trainer:
    def __init__(self, run: Run, config: DoomConfig, task: Task, learner: Learner) -> None:
        self._run, self._config, self._task, self._learner = run, config, task, learner
        state = run.resumed.state if run.resumed else {}
        self._steps = state.get("steps", 0)
        # By stage: the iterations done, the best validation AMAT, and the validations since.
        self._done, self._best, self._stale = (state.get(k, {}) for k in ("done", "best", "stale"))
        if run.resumed:
            layout.check_version(state.get("awareness_version"), run.folder / LAST)
            learner.policy.load_state_dict(run.resumed.part("policy"))
            learner.restore(run.resumed)

    def finish(self, stage: Stage) -> None:
        config = self._config
        first, batch = self._done.get(stage.name, 0), stage.envs * config.rollout
        if first == stage.iterations:
            return
        if not (self._run.folder / LAST).exists():
            self._save(LAST, stage)
        if stage.name not in self._best and (self._steps or config.init):
            # Scores from different places do not compare, so the contest restarts.
            self._validate(stage)
        seed = episode_seed(config.seed, self._steps)
        with (
            contextlib.closing(self._task.training_envs(stage)) as envs,
            contextlib.closing(iterate(envs, self._learner, stage, first, seed)) as loop,
        ):
            for iteration, (figures, finished) in enumerate(loop, first + 1):
                self._steps += batch
                self._done[stage.name] = iteration
                self._report(stage, figures, finished)
                if iteration == stage.iterations or self._steps % config.validate_every < batch:
                    self._validate(stage)
                elif self._run.seconds_since_save >= config.checkpoint_seconds:
                    self._save(LAST, stage)
                if self._done[stage.name] == stage.iterations:
                    break

    def _report(self, stage: Stage, figures: Figures, finished: list[dict]) -> None:
        text = f"{stage.name}, {self._steps / max(self._run.seconds, 1):,.0f} steps/s"
        if finished:
            figures |= _prefixed("train", scores(finished))
            text += f", passing {figures['train/pass_rate']:.0%}"
        self._run.log(self._steps, stage.name, figures)
        self._run.show(self._steps, text)

    def _validate(self, stage: Stage) -> None:
        """Score the policy, keep it if it is the stage's best, and save the last checkpoint."""
        if stage.validation_episodes:
            agent = self._learner.agent(sensing_in(self._config, stage.place))
            plans = plan_maps(len(self._task.validation_maps), stage.validation_episodes, seed=0)
            with contextlib.closing(agent.attach(self._task.validation_envs(stage))) as envs:
                episodes = [info for _, info in run_episodes(agent, envs, plans)]
            figures = scores(episodes, max(TIME_LIMIT, self._config.episode_seconds))
            self._run.log(self._steps, stage.name, _prefixed(f"{stage.name}_validation", figures))
            self._stale[stage.name] = self._stale.get(stage.name, 0) + 1
            if figures["amat"] <= self._best.get(stage.name, figures["amat"]):
                self._best[stage.name], self._stale[stage.name] = figures["amat"], 0
                self._save(BEST, stage)
            elif self._stale[stage.name] == self._config.patience:
                self._done[stage.name] = stage.iterations
        self._save(LAST, stage)

    def _save(self, name: str, stage: Stage) -> None:
        parts = self._learner.tensors() if name == LAST else {}
        state = {"done": self._done, "best": self._best, "stale": self._stale}
        state |= {"sensing": sensing_in(self._config, stage.place)}
        state |= {"awareness_version": layout.VERSION}
        self._run.save(name, self._steps, state, policy=self._learner.policy.state_dict(), **parts)


def _prefixed(group: str, figures: dict[str, Any]) -> Figures:
    return {f"{group}/{name}": value for name, value in figures.items() if value is not None}
