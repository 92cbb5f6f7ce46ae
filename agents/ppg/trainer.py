"""PPG's loop: play, learn, and now and then distil, validate and save."""

import contextlib
import math
import time
from typing import Any

import numpy as np

from doom_hrl_envs.agents.common.run import BEST, LAST, Run
from doom_hrl_envs.agents.episodes import episode_seed
from doom_hrl_envs.agents.ppg.arena import Arena, Player
from doom_hrl_envs.agents.ppg.games import Game
from doom_hrl_envs.agents.ppg.league import League, Pool
from doom_hrl_envs.agents.ppg.learner import Learner
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.rollouts import Collector

# The learning rate falls linearly to this share.
_FINAL_SHARE = 0.03
_LEAST_EPISODES_PER_REPORT = 32


class Trainer:
    def __init__(self, run: Run, game: Game, network: ActorCritic) -> None:
        self._run, self._game, self._network, self._config = run, game, network, game.config
        state: dict[str, Any] = run.resumed.state if run.resumed else {}
        self._steps, self._best, self._stage = state.get("steps", 0), state.get("best"), 0
        self._seed = episode_seed(game.config.seed, self._steps)
        self._learner = Learner(network, game.config, self._seed)
        self._pool = Pool(game.config.pool_size)
        if run.resumed:
            network.load_state_dict(run.resumed.part("policy"))
            self._pool.restore(run.resumed)
            for phase, optimizers in self._learner.optimizers.items():
                optimizers.restore(run.resumed, phase)

    def finish(self) -> None:
        config = self._config
        batch = config.envs * config.rollout
        updates = math.ceil(config.steps / batch)
        if not self._run.resumed:
            self._save(LAST)
        with contextlib.closing(self._game.arena(self._network)) as arena:
            player = Player(self._network, config.envs, config.precision, self._seed)
            collector = Collector(arena, player, config, self._seed + 1)
            for update in range(self._steps // batch, updates):
                self._arrange(arena, update / updates, batch)
                share, started = 1 - (1 - _FINAL_SHARE) * update / updates, time.perf_counter()
                figures = self._learner.policy_phase(collector.collect(), share)
                figures["speed/policy_phase"] = batch / (time.perf_counter() - started)
                self._steps += batch
                is_last = update + 1 == updates
                # A last auxiliary phase would only blur the policy.
                if config.auxiliary and (update + 1) % config.policy_updates == 0 and not is_last:
                    figures |= self._learner.auxiliary_phase(share)
                self._report(figures, collector)
                if is_last or self._steps % config.validate_every < batch:
                    self._validate()
                elif self._run.seconds_since_save >= config.checkpoint_seconds:
                    self._save(LAST)

    def _arrange(self, arena: Arena, progress: float, batch: int) -> None:
        """Set the MOBA's stage, and its opponent from the pool, for the next rollout."""
        if not isinstance(arena, League):
            return
        is_first, pool = not self._stage, self._pool
        arena.envs.stage = self._stage = self._config.stage_at(progress)
        if self._steps % self._config.pool_every < batch:
            pool.add(self._steps, self._network)
        if is_first or self._steps // batch % self._config.policy_updates == 0:
            member = np.random.default_rng([self._config.seed, self._steps]).choice([*pool.members])
            arena.call_up(pool.members[member])

    def _report(self, figures: dict[str, float], collector: Collector) -> None:
        if len(collector.finished) >= _LEAST_EPISODES_PER_REPORT:
            played, collector.finished = self._game.figures(collector.finished), []
            figures |= {f"train/{name}": value for name, value in played.items()}
        self._log(figures)
        rate = self._steps / max(self._run.seconds, 1)
        self._run.show(self._steps, f"{self._stage_name()}, {rate:,.0f} steps/s")

    def _validate(self) -> None:
        figures = self._game.validate(self._network)
        self._log({f"validation/{name}": value for name, value in figures.items()})
        if self._best is None or figures["merit"] >= self._best:
            self._best = figures["merit"]
            self._save(BEST)
        self._save(LAST)

    def _log(self, figures: dict[str, float]) -> None:
        self._run.log(self._steps, self._stage_name(), figures)

    def _stage_name(self) -> str:
        return f"stage {self._stage}" if self._stage else "training"

    def _save(self, name: str) -> None:
        state = {"best": self._best, "stage": self._stage, "shape": self._game.shape()}
        parts = {"policy": self._network.state_dict()}
        if name == LAST:
            state["pool"] = list(self._pool.members)
            parts |= self._pool.tensors()
            for phase, optimizers in self._learner.optimizers.items():
                parts |= optimizers.tensors(phase)
        self._run.save(name, self._steps, state, **parts)
