"""The MOBA's training envs: against bots and fixed agents, the learner itself, and its past."""

from collections import Counter
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.rl.networks import Policy
from doom_hrl_envs.agents.training import league_opponents as players
from doom_hrl_envs.agents.training.config import POOL, SELF, MobaTaskConfig
from doom_hrl_envs.agents.training.task import Task
from doom_hrl_envs.core.batching import take
from doom_hrl_envs.moba.opponents import BOTS, Bot, load_opponent
from doom_hrl_envs.moba.vector import MobaVectorEnv
from doom_hrl_envs.moba.versions import BY_ID
from doom_hrl_envs.wrappers.vector import RewardCurriculum


def share_matches(config: MobaTaskConfig) -> dict[str, int]:
    """How many matches each opponent plays. A match against itself fills two of `envs`."""
    matches: Counter[str] = Counter()
    for names, share in (
        (config.bots, config.bot_share),
        (config.opponents, config.opponent_share),
    ):
        matches.update(dict.fromkeys(names, int(config.envs * share / max(len(names), 1))))
    rest = config.envs - matches.total()
    against_itself = int(rest * (1 - config.pool_share) / 2)
    return {**matches, POOL: rest - 2 * against_itself, SELF: against_itself}


class League(VectorWrapper):
    """The learner's seats: the first of every match, and in self-play both.

    `info` holds only `final_info`, to which it adds the `opponent`.
    """

    env: RewardCurriculum

    def __init__(
        self, matches: dict[str, int], policy: Policy, task: Task, pool: players.Pool
    ) -> None:
        assert isinstance(task.config, MobaTaskConfig)
        count, self._config = sum(matches.values()), task.config
        self._bare = MobaVectorEnv(
            2 * count,
            hero=self._config.heroes or None,
            opponent_hero=self._config.opponent_heroes or None,
            version=BY_ID[self._config.env].number,
            self_play=True,
            autoreset_mode="same_step",
        )
        super().__init__(RewardCurriculum(self._bare, self._config.rewards or None, stage=1))
        self._opponents = np.repeat(list(matches), list(matches.values())).repeat(2)
        is_second = np.arange(2 * count) % 2 == 1
        self._own = np.flatnonzero(~is_second | (self._opponents == SELF))
        self._seats = {
            name: np.flatnonzero(is_second & (self._opponents == name))
            for name in matches
            if name != SELF and matches[name]
        }
        self._policy, self._task, self._pool = policy, task, pool
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    @property
    def num_envs(self) -> int:  # type: ignore[override]
        return len(self._own)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        rng = np.random.default_rng(seed)
        self._views = self.env.reset(seed=int(rng.integers(2**62)))[0]
        streams = rng.integers(2**62, size=len(self._views))
        self.players = {
            name: self._player(name, streams[seats], seed) for name, seats in self._seats.items()
        }
        self._uses = self._bare.group_masks()[self._own]
        return self._views[self._own], {}

    def used_heads(self, choices: np.ndarray) -> np.ndarray:
        return self._uses[np.arange(len(choices)), choices[:, 0]]

    def intrinsic_totals(self) -> np.ndarray:
        return self._bare.intrinsic_totals()[self._own]

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons, own = np.empty(self._bare.action_space.shape or (), np.int8), self._own
        buttons[own] = actions
        for name, seats in self._seats.items():
            buttons[seats] = self.players[name].reply(self._views[seats])
        self._views, rewards, terminated, truncated, info = self.env.step(buttons)
        ended, last = terminated | truncated, {}
        if ended.any():
            last = {"final_info": take(info["final_info"] | {"opponent": self._opponents}, own)}
            self._uses, outcomes = self._bare.group_masks()[own], info["final_info"]["outcome"]
            points = (outcomes == "loss") + (outcomes == "draw") / 2
            for name, seats in self._seats.items():
                self.players[name].end(ended[seats], points[seats])
        # The players see the clock, so a draw at the time limit is a true end: nothing follows it.
        return self._views[own], rewards[own], ended[own], np.zeros(len(own), bool), last

    def _player(self, name: str, streams: np.ndarray, seed: int) -> players.Player:
        if name in BOTS:
            return players.BotPlayer(Bot(name), streams)
        if name != POOL:
            return players.FixedPlayer(load_opponent(load_any_opponent(name), True), streams)
        past = (self._policy, self._task, len(streams), seed)
        if self._config.pool_priority:
            return players.PrioritisedPast(*past, self._pool, self._config.pool_priority)
        return players.SharedPast(*past)
