"""`ActionView` and `IntrinsicReward` for a PettingZoo `ParallelEnv`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from doom_hrl_envs.core.contract import HasActionLayout
from doom_hrl_envs.core.errors import UsageError
from doom_hrl_envs.wrappers.action_coding import ActionCoding
from doom_hrl_envs.wrappers.intrinsic_reader import IntrinsicReader, Weights
from doom_hrl_envs.wrappers.offers import HasSubtasks, require


class ParallelActionView(BaseParallelWrapper):
    """Each agent's `info["action_mask"]` is in the form that its space's `sample` takes."""

    def __init__(self, env: ParallelEnv, view: str) -> None:
        super().__init__(env)
        layout = require(env, HasActionLayout, "ActionView").action_layout
        if any(env.action_space(agent) != layout.space() for agent in env.possible_agents):
            raise UsageError(f"ActionView needs an `action_layout` and its own buttons; got {env}")
        self._coding = ActionCoding(layout, view)
        self.action_spaces = {agent: self._coding.space() for agent in env.possible_agents}

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def action_masks(self) -> dict[str, np.ndarray]:
        """For each agent, which choices are available, head after head."""
        inner = self.env.unwrapped.action_masks()
        return {agent: self._coding.masks(masks) for agent, masks in inner.items()}

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, self._with_masks(infos)

    def set_state(self, state: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.set_state(state)
        return observations, self._with_masks(infos)

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, ...]:
        buttons = {agent: self._coding.to_buttons(action) for agent, action in actions.items()}
        *results, infos = self.env.step(buttons)
        return (*results, self._with_masks(infos))

    def _with_masks(self, infos: dict[str, Any]) -> dict[str, Any]:
        masks, borders = self.action_masks(), np.cumsum(self._coding.sizes)[:-1]
        heads = {agent: tuple(np.split(masks[agent].astype(np.int8), borders)) for agent in infos}
        return {agent: info | {"action_mask": heads[agent]} for agent, info in infos.items()}


class ParallelIntrinsicReward(BaseParallelWrapper):
    adds_intrinsic = True

    def __init__(self, env: ParallelEnv, weights: Weights = None) -> None:
        super().__init__(env)
        require(env, HasSubtasks, "IntrinsicReward")
        self._reader = IntrinsicReader(env)
        self._weights = self._reader.in_order(weights)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._begun(*self.env.reset(seed=seed, options=options))

    def set_state(self, state: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return self._begun(*self.env.set_state(state))

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, ...]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        earned = self._reader.read()
        bonuses = dict(zip(self.possible_agents, (earned @ self._weights).tolist(), strict=True))
        rewards = {agent: reward + bonuses[agent] for agent, reward in rewards.items()}
        return observations, rewards, terminated, truncated, self._with_rewards(infos, earned)

    def _begun(self, observations: Any, infos: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return observations, self._with_rewards(infos, np.zeros_like(self._reader.read()))

    def _with_rewards(self, infos: dict[str, Any], earned: np.ndarray) -> dict[str, Any]:
        rows = dict(zip(self.possible_agents, earned.tolist(), strict=True))
        return {
            agent: info | {"intrinsic": dict(zip(self._reader.names, rows[agent], strict=True))}
            for agent, info in infos.items()
        }
