"""The MOBA as PPG plays it: against bots, against itself, and against its own past."""

from typing import Any

import numpy as np

from doom_hrl_envs.agents.common.checkpoints import Checkpoint, Tensors
from doom_hrl_envs.agents.ppg.arena import Player, Step
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.moba.controls import MOBA_ACTIONS
from doom_hrl_envs.moba.opponents import Bot, allowed_choices
from doom_hrl_envs.moba.vector import MobaVectorEnv
from doom_hrl_envs.wrappers.vector import RewardCurriculum

_RECORDED = ("outcome", "seconds", "kills", "deaths", "last_hits", "skill_hits", "combos")
SELF, POOL = "self", "pool"


class Pool:
    """Past policies. When it is full a random one leaves, so that some old ones stay."""

    def __init__(self, size: int) -> None:
        self._size = size
        # The step count at which each joined -> its weights
        self.members: dict[int, Tensors] = {}

    def add(self, steps: int, network: ActorCritic) -> None:
        if len(self.members) == self._size:
            del self.members[np.random.default_rng(steps).choice(list(self.members))]
        self.members[steps] = network.frozen_copy().state_dict()

    def tensors(self) -> dict[str, Tensors]:
        return {f"pool-{steps}": weights for steps, weights in self.members.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        self.members = {n: checkpoint.part(f"pool-{n}") for n in checkpoint.state["pool"]}


def share_matches(config: PpgConfig) -> dict[str, int]:
    """How many matches each opponent plays. A match against itself fills two of `envs`."""
    per_bot = int(config.envs * config.bot_share / max(len(config.bots), 1))
    matches = dict.fromkeys(map(str.lower, config.bots), per_bot)
    rest = config.envs - sum(matches.values())
    against_itself = int(rest * (1 - config.pool_share) / 2)
    return matches | {POOL: rest - 2 * against_itself, SELF: against_itself}


class League:
    """An `Arena` in which the learner has the first seat of every match, and in self-play both."""

    def __init__(self, matches: dict[str, int], network: ActorCritic, config: PpgConfig) -> None:
        count = sum(matches.values())
        self._bare = MobaVectorEnv(2 * count, self_play=True, autoreset_mode="same_step")
        self.envs = RewardCurriculum(self._bare, config.rewards or None, stage=1)
        self._opponents = np.repeat(list(matches), list(matches.values())).repeat(2)
        is_second = np.arange(2 * count) % 2 == 1
        self._own = np.flatnonzero(~is_second | (self._opponents == SELF))
        self._seats = {
            name: np.flatnonzero(is_second & (self._opponents == name))
            for name in matches
            if name != SELF and matches[name]
        }
        self._bots = {name: Bot(name) for name in self._seats.keys() - {POOL}}
        self._past, self._precision = network.frozen_copy(), config.precision

    def reset(self, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        self._views = self.envs.reset(seed=int(rng.integers(2**62)))[0]
        self._streams, self._tick = rng.integers(2**62, size=len(self._views)), 0
        self._veteran = Player(self._past, len(self._seats.get(POOL, ())), self._precision, seed)
        self._uses = self._bare.group_masks()[self._own]
        return self._views[self._own]

    def call_up(self, weights: Tensors) -> None:
        """This past policy takes over the pool's matches."""
        self._past.load_state_dict(weights)
        self._veteran.memory.zero_()

    def allowed(self, observations: np.ndarray) -> np.ndarray:
        return allowed_choices(observations)

    def used(self, choices: np.ndarray) -> np.ndarray:
        return self._uses[np.arange(len(choices)), choices[:, 0]]

    def step(self, choices: np.ndarray) -> Step:
        buttons = np.empty(self._bare.action_space.shape or (), np.int8)
        buttons[self._own] = MOBA_ACTIONS.to_buttons(choices)
        for name, seats in self._seats.items():
            buttons[seats] = self._reply(name, seats)
        self._tick += 1
        self._views, rewards, terminated, truncated, info = self.envs.step(buttons)
        own, ended = self._own, terminated | truncated
        episodes = [
            self._episode(place, info["final_info"])
            for place in np.flatnonzero(ended[own]).tolist()
        ]
        if episodes:
            self._uses = self._bare.group_masks()[own]
            self._veteran.forget(ended[self._seats.get(POOL, slice(0))])
        # The players see the clock, so a draw at the time limit is a true end: nothing follows it.
        own_rewards, never = rewards[own].astype(np.float32), np.zeros(len(own), bool)
        return Step(self._views[own], own_rewards, ended[own], never, None, episodes)

    def close(self) -> None:
        self.envs.close()

    def _reply(self, name: str, seats: np.ndarray) -> np.ndarray:
        views = self._views[seats]
        if name == POOL:
            return MOBA_ACTIONS.to_buttons(self._veteran.decide(views, self.allowed(views)).choices)
        return self._bots[name].act(views, self._streams[seats], np.full(len(seats), self._tick))

    def _episode(self, place: int, last: dict[str, Any]) -> dict[str, Any]:
        slot = self._own[place]
        facts = {key: last[key][slot] for key in _RECORDED}
        return facts | {"slot": place, "opponent": self._opponents[slot]}


def match_figures(matches: list[dict[str, Any]]) -> dict[str, float]:
    """Counts are per minute of play. `merit` is the share of all points, with half for a draw."""
    minutes = sum(match["seconds"] for match in matches) / 60
    figures = {"minutes": minutes / len(matches), "matches": len(matches)}
    figures |= {key: sum(match[key] for match in matches) / minutes for key in _RECORDED[2:]}
    for name in sorted({match["opponent"] for match in matches} - {SELF}):
        wins = [match["outcome"] == "win" for match in matches if match["opponent"] == name]
        figures[f"wins_over_{name}"] = sum(wins) / len(wins)
    points = [{"win": 1, "draw": 0.5}.get(match["outcome"], 0) for match in matches]
    return figures | {"merit": sum(points) / len(points)}
