"""A PPG policy for an ordinary Gymnasium env, as an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import iterate

from doom_hrl_envs.agents.ppg.arena import Player
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.plain_arenas import actions_for, measure


class GymAgent:
    def __init__(self, network: ActorCritic) -> None:
        self._network = network

    def attach(self, envs: VectorEnv) -> VectorEnv:
        own = (len(self._network.usual_inputs.mean), self._network.sizes)
        if measure(envs, "this env") != own:
            raise ValueError("this policy was trained on an env with other spaces")
        self._envs = envs
        self._players = [Player(self._network, 1, "float32", 0) for _ in range(envs.num_envs)]
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._players[slot] = Player(self._network, 1, "float32", seed)

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        envs, allowed = self._envs, np.ones((1, sum(self._network.sizes)), bool)
        views = [
            np.asarray(spaces.flatten(envs.single_observation_space, one), np.float32)
            for one in iterate(envs.observation_space, observations)
        ]
        choices = [
            player.decide(view[None], allowed).choices[0]
            for player, view in zip(self._players, views, strict=True)
        ]
        return actions_for(envs.single_action_space, np.stack(choices))
