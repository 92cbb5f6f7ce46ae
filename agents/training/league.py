"""The MOBA's training envs: against bots, against the learner itself, and against its past."""

import copy
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import batch_space

from doom_hrl_envs.agents.rl.networks import Policy
from doom_hrl_envs.agents.training.checkpoints import Tensors
from doom_hrl_envs.agents.training.config import MobaTaskConfig
from doom_hrl_envs.agents.training.policy_actor import Sampler
from doom_hrl_envs.agents.training.task import Task
from doom_hrl_envs.core.batching import take
from doom_hrl_envs.moba.opponents import Bot
from doom_hrl_envs.moba.vector import MobaVectorEnv
from doom_hrl_envs.wrappers.vector import RewardCurriculum

SELF, POOL = "self", "pool"


def share_matches(config: MobaTaskConfig) -> dict[str, int]:
    """How many matches each opponent plays. A match against itself fills two of `envs`."""
    per_bot = int(config.envs * config.bot_share / max(len(config.bots), 1))
    matches: dict[str, int] = dict.fromkeys(config.bots, per_bot)
    rest = config.envs - sum(matches.values())
    against_itself = int(rest * (1 - config.pool_share) / 2)
    return matches | {POOL: rest - 2 * against_itself, SELF: against_itself}


class League(VectorWrapper):
    """The learner's seats: the first of every match, and in self-play both.

    `info` holds only `final_info`, to which it adds the `opponent`.
    """

    env: RewardCurriculum

    def __init__(self, matches: dict[str, int], policy: Policy, task: Task, rewards: str) -> None:
        count = sum(matches.values())
        self._bare = MobaVectorEnv(2 * count, self_play=True, autoreset_mode="same_step")
        super().__init__(RewardCurriculum(self._bare, rewards or None, stage=1))
        self._opponents = np.repeat(list(matches), list(matches.values())).repeat(2)
        is_second = np.arange(2 * count) % 2 == 1
        self._own = np.flatnonzero(~is_second | (self._opponents == SELF))
        self._seats = {
            name: np.flatnonzero(is_second & (self._opponents == name))
            for name in matches
            if name != SELF and matches[name]
        }
        self._bots = {name: Bot(name) for name in self._seats.keys() - {POOL}}
        self._past, self._task = copy.deepcopy(policy).requires_grad_(False), task
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    @property
    def num_envs(self) -> int:  # type: ignore[override]
        return len(self._own)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        rng = np.random.default_rng(seed)
        self._views = self.env.reset(seed=int(rng.integers(2**62)))[0]
        self._streams, self._tick = rng.integers(2**62, size=len(self._views)), 0
        self._past_player = Sampler(self._past, self._task, len(self._seats.get(POOL, ())), seed)
        self._uses = self._bare.group_masks()[self._own]
        return self._views[self._own], {}

    def set_opponent(self, weights: Tensors) -> None:
        """This past policy takes over the pool's matches."""
        self._past.load_state_dict(weights)
        self._past_player.memory.zero_()

    def used_heads(self, choices: np.ndarray) -> np.ndarray:
        return self._uses[np.arange(len(choices)), choices[:, 0]]

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        buttons, own = np.empty(self._bare.action_space.shape or (), np.int8), self._own
        buttons[own] = actions
        for name, seats in self._seats.items():
            buttons[seats] = self._reply(name, seats)
        self._tick += 1
        self._views, rewards, terminated, truncated, info = self.env.step(buttons)
        ended, last = terminated | truncated, {}
        if ended.any():
            last = {"final_info": take(info["final_info"] | {"opponent": self._opponents}, own)}
            self._uses = self._bare.group_masks()[own]
            self._past_player.forget(ended[self._seats.get(POOL, slice(0))])
        # The players see the clock, so a draw at the time limit is a true end: nothing follows it.
        return self._views[own], rewards[own], ended[own], np.zeros(len(own), bool), last

    def _reply(self, name: str, seats: np.ndarray) -> np.ndarray:
        views = self._views[seats]
        if name == POOL:
            return self._task.actions(self._past_player.sample(views).choices)
        return self._bots[name].act(views, self._streams[seats], np.full(len(seats), self._tick))
