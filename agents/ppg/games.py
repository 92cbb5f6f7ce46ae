"""What differs between the games that PPG trains on."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from doom_hrl_envs.agents.common.doom_config import DoomConfig, implied_by_env
from doom_hrl_envs.agents.common.doom_networks import on_arrays
from doom_hrl_envs.agents.common.doom_stages import Stage, Task
from doom_hrl_envs.agents.episodes import plan_maps, run_episodes
from doom_hrl_envs.agents.policy import PolicyAgent
from doom_hrl_envs.agents.ppg import plain_arenas
from doom_hrl_envs.agents.ppg.arena import Arena, Player
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.league import League, match_figures, share_matches
from doom_hrl_envs.agents.ppg.moba_network import MobaNetwork
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.rollouts import first_episodes
from doom_hrl_envs.agents.scores import scores
from doom_hrl_envs.registration import DOOM_IDS, MOBA_ID, QUEST_ID, SKETCH_ID
from doom_hrl_envs.signals import layout

Figures = dict[str, float]
# Training draws its seeds from `episode_seed`, which stays below this.
_VALIDATION_SEED = 2**32


class Game(ABC):
    """`shape` holds what a network is built from, so that a checkpoint loads without its env."""

    def __init__(self, config: PpgConfig) -> None:
        self.config = config

    def shape(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def arena(self, network: ActorCritic) -> Arena: ...

    @abstractmethod
    def figures(self, episodes: list[dict[str, Any]]) -> Figures:
        """`merit` is among them, and more of it is better."""

    @abstractmethod
    def validate(self, network: ActorCritic) -> Figures: ...

    def _play_out(self, arena: Arena, network: ActorCritic) -> Figures:
        player = Player(network, self.config.validation_episodes, self.config.precision, 0)
        with contextlib.closing(arena):
            episodes = first_episodes(arena, player, _VALIDATION_SEED)
        return self.figures(episodes) if episodes else {"merit": 0.0}


class Moba(Game):
    def arena(self, network: ActorCritic) -> League:
        return League(share_matches(self.config), network, self.config)

    def figures(self, episodes: list[dict[str, Any]]) -> Figures:
        return match_figures(episodes)

    def validate(self, network: ActorCritic) -> Figures:
        league = League({"hard": self.config.validation_episodes}, network, self.config)
        return self._play_out(league, network)


class Doom(Game):
    def __init__(self, config: PpgConfig) -> None:
        super().__init__(config)
        self._task = Task(DoomConfig(env=config.env, **implied_by_env({"env": config.env})))
        place = "sketch" if config.env == SKETCH_ID else "engine"
        repeats = -(-config.validation_episodes // len(self._task.validation_maps))
        self._stage = Stage(place, place, 0, config.envs, 0, repeats)

    def shape(self) -> dict[str, Any]:
        sizes, inputs = plain_arenas.DOOM_HEADS.sizes, layout.size(self.config.env == QUEST_ID)
        return {"inputs": inputs, "sizes": sizes, "awareness_version": layout.VERSION}

    def arena(self, network: ActorCritic) -> Arena:
        return plain_arenas.DoomArena(self._task.training_envs(self._stage))

    def figures(self, episodes: list[dict[str, Any]]) -> Figures:
        figures = {name: value for name, value in scores(episodes).items() if value is not None}
        return figures | {"merit": -figures["amat"]}

    def validate(self, network: ActorCritic) -> Figures:
        agent = PolicyAgent(on_arrays(network), network.memory_size, {}, is_batched=True)
        plans = plan_maps(len(self._task.validation_maps), self._stage.validation_episodes, seed=0)
        with contextlib.closing(agent.attach(self._task.validation_envs(self._stage))) as envs:
            return self.figures([info for _, info in run_episodes(agent, envs, plans)])


class OtherGame(Game):
    def __init__(self, config: PpgConfig) -> None:
        super().__init__(config)
        with contextlib.closing(plain_arenas.make_gym_envs(config.env, 1)) as envs:
            self._inputs, self._sizes = plain_arenas.measure(envs, config.env)

    def shape(self) -> dict[str, Any]:
        return {"inputs": self._inputs, "sizes": self._sizes}

    def arena(self, network: ActorCritic, count: int = 0) -> Arena:
        envs = plain_arenas.make_gym_envs(self.config.env, count or self.config.envs)
        return plain_arenas.GymArena(envs, self._sizes)

    def figures(self, episodes: list[dict[str, Any]]) -> Figures:
        return {"merit": float(np.mean([episode["return"] for episode in episodes]))}

    def validate(self, network: ActorCritic) -> Figures:
        return self._play_out(self.arena(network, self.config.validation_episodes), network)


def kind_of(env: str) -> type[Game]:
    return Moba if env == MOBA_ID else Doom if env in (*DOOM_IDS, SKETCH_ID) else OtherGame


def new_network(config: PpgConfig, shape: Mapping[str, Any]) -> ActorCritic:
    if config.env == MOBA_ID:
        return MobaNetwork(config.width, config.memory)
    return ActorCritic(shape["inputs"], shape["sizes"], config.width, config.memory)
