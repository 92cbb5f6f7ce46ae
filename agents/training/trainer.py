"""The trainer: takes an algorithm through its stages, with logs, validation and checkpoints."""

import contextlib
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.evaluation.episodes import Episode, episode_seed, play_job
from doom_hrl_envs.agents.rl.devices import at_most_threads, choose_device, reuse_memory, seeded
from doom_hrl_envs.agents.shipped import is_shipped
from doom_hrl_envs.agents.training.checkpoints import optimizer_parts, restore_optimizers
from doom_hrl_envs.agents.training.config import TaskConfig
from doom_hrl_envs.agents.training.run import BEST, LAST, Run, load_weights, open_run
from doom_hrl_envs.agents.training.shipped_weights import load_shipped
from doom_hrl_envs.agents.training.task import ONLY_STAGE, Metrics, Progress, Stage, Task
from doom_hrl_envs.core.machine import core_count

if TYPE_CHECKING:
    from doom_hrl_envs.agents.training.algorithm import Algorithm


def train(kind: "type[Algorithm]", config: TaskConfig, task: Task, folder: Path) -> None:
    task.check()
    device = choose_device(config.device)
    reuse_memory()
    with at_most_threads(kind.torch_threads or core_count()):
        with seeded(config.seed):
            algorithm = kind(config, task)
        algorithm.policy.to(device)
        algorithm.prepare()
        if config.init and not (folder / LAST).exists():
            if is_shipped(config.init):
                load_shipped(algorithm.policy, config.init, kind.name)
            else:
                load_weights(algorithm.policy, Path(config.init), kind.name)
        stages = algorithm.stages()
        total = sum(stage.iterations * stage.envs * config.rollout for stage in stages)
        with open_run(folder, kind.name, config, total) as run:
            trainer = _Trainer(run, algorithm)
            for stage in stages:
                trainer.finish(stage)


def iterate(
    algorithm: "Algorithm", envs: VectorEnv, stage: Stage, first: int, seed: int
) -> Generator[tuple[Metrics, list[Episode]], None, None]:
    """After each update from number `first` on, yield its metrics and the episodes that ended.

    If the algorithm allows it, one thread plays the next rollout while this one learns from the
    last. That keeps two cores busy, and a seed still gives the same weights.
    """
    collector, lags = algorithm.collector(envs, stage, seed), algorithm.may_lag(stage)
    upcoming = None
    with ThreadPoolExecutor(1) as thread:

        def start(iteration: int) -> Callable[[], Any]:
            algorithm.task.before_rollout(envs, algorithm.policy, Progress(stage, iteration))
            if not lags:
                return collector.collect
            collector.policy.load_state_dict(algorithm.policy.state_dict())
            return thread.submit(collector.collect).result

        for iteration in range(first, stage.iterations):
            rollout = (upcoming or start(iteration))()
            episodes, collector.episodes = collector.episodes, []
            upcoming = start(iteration + 1) if lags and iteration + 1 < stage.iterations else None
            yield algorithm.update(rollout, Progress(stage, iteration)), episodes


class _Trainer:
    def __init__(self, run: Run, algorithm: "Algorithm") -> None:
        self._run, self._algorithm = run, algorithm
        self._config, self._task = algorithm.config, algorithm.task
        state = run.resumed.state if run.resumed else {}
        self._steps = state.get("steps", 0)
        # By stage: the iterations done, the best validation merit, and the validations since.
        self._done, self._best, self._stale = (state.get(k, {}) for k in ("done", "best", "stale"))
        self._episodes: list[Episode] = []
        if run.resumed:
            algorithm.policy.load_state_dict(run.resumed.part("policy"))
            restore_optimizers(algorithm.optimizers, run.resumed)
            self._task.restore(run.resumed)

    def finish(self, stage: Stage) -> None:
        config, algorithm = self._config, self._algorithm
        first, batch = self._done.get(stage.name, 0), stage.envs * config.rollout
        if first >= stage.iterations:
            return
        if self._stale.get(stage.name) == config.patience:  # it stopped early, and has more steps
            self._stale[stage.name] = 0
        if not (self._run.folder / LAST).exists():
            self._save(LAST, stage)
        if not first and stage.name not in self._best and (self._steps or config.init):
            # Scores from different stages do not compare, so the inherited weights are scored anew.
            self._validate(stage)
        seed = episode_seed(config.seed, self._steps)
        with (
            contextlib.closing(self._task.training_envs(stage, algorithm.policy)) as envs,
            contextlib.closing(iterate(algorithm, envs, stage, first, seed)) as loop,
        ):
            for iteration, (metrics, episodes) in enumerate(loop, first + 1):
                self._steps += batch
                self._done[stage.name] = iteration
                self._report(stage, metrics, episodes)
                if iteration == stage.iterations or self._steps % config.validate_every < batch:
                    self._validate(stage)
                elif self._run.seconds_since_save >= config.checkpoint_seconds:
                    self._save(LAST, stage)
                if self._done[stage.name] == stage.iterations:
                    break

    def _report(self, stage: Stage, metrics: Metrics, episodes: list[Episode]) -> None:
        label = self._task.label(stage)
        text = f"{label}, {self._steps / max(self._run.seconds, 1):,.0f} steps/s"
        self._episodes += episodes
        if len(self._episodes) >= self._task.episodes_per_report:
            metrics = metrics | _prefixed("train", self._task.metrics(self._episodes))
            self._episodes = []
        if "train/pass_rate" in metrics:
            text += f", passing {metrics['train/pass_rate']:.0%}"
        self._run.log(self._steps, label, metrics)
        self._run.show(self._steps, text)

    def _validate(self, stage: Stage) -> None:
        """Score the policy, keep it if it is the stage's best, and save the last checkpoint."""
        if stage.validation_episodes:
            task, name = self._task, stage.name
            agent = self._algorithm.agent(task.sensing(stage), is_batched=True)
            metrics = task.metrics(play_job(agent, task.validation_job(stage)))
            group = "validation" if name == ONLY_STAGE else f"{name}_validation"
            self._run.log(self._steps, task.label(stage), _prefixed(group, metrics))
            self._stale[name] = self._stale.get(name, 0) + 1
            if metrics["merit"] >= self._best.get(name, metrics["merit"]):
                self._best[name], self._stale[name] = metrics["merit"], 0
                # A run with more steps passes its stages again, and the last one's best must stay.
                if name == list(self._best)[-1]:
                    self._save(BEST, stage)
            elif self._stale[name] == self._config.patience:
                self._done[name] = stage.iterations
        self._save(LAST, stage)

    def _save(self, name: str, stage: Stage) -> None:
        parts = {"policy": self._algorithm.policy.state_dict()}
        if name == LAST:
            parts |= optimizer_parts(self._algorithm.optimizers) | self._task.tensors()
        state = {"done": self._done, "best": self._best, "stale": self._stale}
        self._run.save(name, self._steps, state | self._task.state(stage), **parts)


def _prefixed(group: str, metrics: Metrics) -> Metrics:
    return {f"{group}/{name}": value for name, value in metrics.items()}
