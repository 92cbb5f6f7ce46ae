"""Our vector wrappers on a PettingZoo `ParallelEnv`, whose agents stand in for a batch of envs."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from doom_hrl_envs.core import batching
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.vector_env import NativeVectorEnv
from doom_hrl_envs.wrappers import vector

ByAgent = dict[str, Any]


class _Agents(NativeVectorEnv):
    """`infos` are the agents' own, from the last call."""

    def __init__(self, env: ParallelEnv) -> None:
        self.env, self._names = env, env.possible_agents
        super().__init__(len(self._names), "disabled", None)
        self.single_observation_space = env.observation_space(self._names[0])
        self.single_action_space = self.action_space = env.action_space(self._names[0])
        for name in ("poses", "scenario", "time_limit", "action_layout"):
            if hasattr(env.unwrapped, name):
                setattr(self, name, getattr(env.unwrapped, name))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._batched(*self.env.reset(seed=seed, options=options))

    def step(self, actions: Any) -> Any:
        observations, *outcome, infos = self.env.step(dict(zip(self._names, actions, strict=True)))
        observations, info = self._batched(observations, infos)
        return observations, *map(self._stacked, outcome), info

    def get_state(self) -> list[Any]:
        return [self.env.get_state()] * self.num_envs

    def set_state(self, states: list[Any]) -> tuple[Any, dict[str, Any]]:
        return self._batched(*self.env.set_state(states[0]))

    def _batched(self, observations: ByAgent, infos: ByAgent) -> tuple[Any, dict[str, Any]]:
        self.infos, self.is_over[:] = infos, not self.env.agents
        return self._stacked(observations), self._stacked(infos)

    def _stacked(self, parts: ByAgent) -> Any:
        return batching.map_arrays(lambda *own: np.array(own), *map(parts.get, self._names))


class _Twin(BaseParallelWrapper):
    """`_key` is what the vector wrapper adds to `info`."""

    _name: str
    _key: str

    def __init__(self, env: ParallelEnv, *arguments: Any, **keywords: Any) -> None:
        super().__init__(env)
        self._agents = _Agents(env)
        self._twin = getattr(vector, self._name)(self._agents, *arguments, **keywords)
        # Each agent's own, so that seeding one's samples leaves the other's alone.
        self.observation_spaces, self.action_spaces = (
            {agent: copy.deepcopy(space) for agent in self.possible_agents}
            for space in (self._twin.single_observation_space, self._twin.single_action_space)
        )

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        return self._presented(*self._twin.reset(seed=seed, options=options))

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:
        if not self.agents:
            raise ResetNeeded("no match is running; call reset() before step()")
        if not isinstance(actions, Mapping) or set(actions) != set(self.possible_agents):
            raise InputError(f"actions must be a dict with the keys {self.possible_agents}")
        observations, *outcome, info = self._twin.step([actions[a] for a in self.possible_agents])
        observations, infos = self._presented(observations, info)
        return observations, *map(self._by_agent, outcome), infos

    def get_state(self) -> dict[str, Any]:
        return {"agents": self._twin.get_state()}

    def set_state(self, state: dict[str, Any]) -> tuple[ByAgent, ByAgent]:
        if not (isinstance(state, dict) and "agents" in state):
            raise InputError(f"the state was not saved inside {self._name} on a PettingZoo env")
        return self._presented(*self._twin.set_state(state["agents"]))

    def _presented(self, observations: Any, info: dict[str, Any]) -> tuple[ByAgent, ByAgent]:
        added, own = self._by_agent(self._added(info)), self._agents.infos
        return self._by_agent(observations), {agent: own[agent] | added[agent] for agent in own}

    def _added(self, info: dict[str, Any]) -> dict[str, Any]:
        return {self._key: info[self._key]}

    def _by_agent(self, batch: Any) -> ByAgent:
        return {name: batching.unbatch(batch, n) for n, name in enumerate(self.possible_agents)}


class ParallelAwareness(_Twin):
    _name, _key = "Awareness", "awareness"


class ParallelGoalConditioned(_Twin):
    _name, _key = "GoalConditioned", "is_success"

    def __init__(self, env: ParallelEnv, *arguments: Any, **keywords: Any) -> None:
        super().__init__(env, *arguments, **keywords)
        for name in ("compute_reward", "compute_terminated", "compute_truncated"):
            setattr(self, name, getattr(self._twin, name))

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if options and "goal" in options:
            options = options | {"goal": self._in_order(options["goal"])}
        return super().reset(seed, options)

    def set_goal(self, goals: ByAgent) -> ByAgent:
        """By agent. One that is left out keeps its goal."""
        return self._by_agent(self._twin.set_goal(self._in_order(goals)))

    def reachable_places(self, max_distance: float = np.inf) -> ByAgent:
        return self._by_agent(self._twin.reachable_places(max_distance))

    def _in_order(self, goals: ByAgent) -> list[Any]:
        if not isinstance(goals, Mapping) or not set(goals) <= set(self.possible_agents):
            raise InputError(f"goals must be a dict with keys among {self.possible_agents}")
        return [goals.get(agent) for agent in self.possible_agents]


class ParallelCombinedOptions(_Twin):
    """A step is one game step. An agent in the middle of an option has that one in its mask."""

    _name, _key = "CombinedOptions", "option"

    def __init__(self, env: ParallelEnv, *arguments: Any, **keywords: Any) -> None:
        super().__init__(env, *arguments, **keywords, whole_options=False)
        self.trace = self._twin.trace

    @property
    def transitions(self) -> dict[str, Any]:
        """As in the vector form, where `envs` counts the agents."""
        return self._twin.transitions

    def action_masks(self) -> ByAgent:
        return self._by_agent(self._twin.action_masks())

    def _added(self, info: dict[str, Any]) -> dict[str, Any]:
        return super()._added(info) | {"action_mask": self._twin.action_masks().astype(np.int8)}


class ParallelOptions(ParallelCombinedOptions):
    _name = "Options"
