"""An agent on a single env, with `predict` as Stable-Baselines3 has it."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.heads import checked_logits
from doom_hrl_envs.agents.protocol import Agent, arguments_for, env_of, wrappers_of
from doom_hrl_envs.core.batching import as_batch, unbatch
from doom_hrl_envs.core.errors import UsageError

_USUAL_ENV = "StarDoom-Level3-v0"


class PlaysAlone:
    """For an agent whose wrappers act between its steps, so that it needs an env of its own."""

    _own_env: "_AgentEnv | None" = None

    def make_env(self, env_id: str | None = None, **arguments: Any) -> gym.Env:
        """A single env in this agent's wrappers, for `predict`. `arguments` go to the env.

        Its actions are the agent's own: buttons, or for a hierarchy its options.
        """
        agent = self._player()
        if wrappers_of(agent):
            raise UsageError("this agent has wrappers of its own; put gym.make's env in those")
        env_id = env_id or env_of(agent) or _USUAL_ENV
        arguments = arguments_for(agent, env_id) | arguments
        bare = gym.make_vec(env_id, 1, autoreset_mode="disabled", **arguments)
        try:
            self._own_env = _AgentEnv(agent, agent.attach(bare))
        except BaseException:
            bare.close()
            raise
        return self._own_env

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """(action, state) for the latest observation of the env from `make_env`.

        The agent keeps its own memory, and always samples.
        """
        if deterministic:
            raise UsageError("this agent always samples its actions; pass deterministic=False")
        return self._checked_env(observation).choose(), None

    def _player(self) -> Any:
        return self

    def _checked_env(self, observation: Any) -> "_AgentEnv":
        if self._own_env is None or not self._own_env.has_shown(observation):
            raise UsageError(
                "this agent predicts only from the latest observation of the env that its "
                "make_env() gave, as it needs that env's wrappers"
            )
        return self._own_env


class Predictor(PlaysAlone):
    """Lends `make_env` and `predict` to an agent of any class."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def _player(self) -> Any:
        return self._agent


class Predicts(PlaysAlone):
    """For a policy that is a function of an observation and a state, on any env.

    Each method takes one observation or a batch. A state is None at an episode's start.
    """

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """(buttons, next state). It samples with NumPy's global generator."""
        heads, state, is_single = self._heads_of(observation, state, episode_start)
        if not deterministic:
            heads = [head + np.random.gumbel(size=head.shape) for head in heads]
        buttons = self._buttons_of(np.stack([head.argmax(1) for head in heads], 1))
        state = self._remember(state, buttons)
        return buttons[0] if is_single else buttons, (state,)

    def action_probabilities(
        self, observation: Any, state: Any = None, episode_start: Any = None
    ) -> list[np.ndarray]:
        """For each head, the chance of each of its choices in `predict` with the same arguments."""
        heads, _, is_single = self._heads_of(observation, state, episode_start)
        return [softmax(head)[0] if is_single else softmax(head) for head in heads]

    def _heads_of(
        self, observation: Any, state: Any, episode_start: Any
    ) -> tuple[Sequence[np.ndarray], np.ndarray, bool]:
        inputs, is_single = self._batch_of(observation)
        memory = np.zeros((len(inputs[0]), self._state_size), np.float32)
        if state is not None:
            memory[:] = state[0]
        if episode_start is not None:
            memory[np.reshape(episode_start, -1).astype(bool)] = 0
        heads, memory = self._logits_by_head(inputs, memory)
        return [checked_logits(head) for head in heads], memory, is_single

    @property
    def _state_size(self) -> int:
        raise NotImplementedError

    def _batch_of(self, observation: Any) -> tuple[Sequence[np.ndarray], bool]:
        """The network's inputs with a batch axis, and whether that was added."""
        raise NotImplementedError

    def _logits_by_head(
        self, inputs: Sequence[np.ndarray], memory: np.ndarray
    ) -> tuple[Sequence[np.ndarray], np.ndarray]:
        raise NotImplementedError

    def _buttons_of(self, choices: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _remember(self, memory: np.ndarray, buttons: np.ndarray) -> np.ndarray:
        return memory


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def part_of(observation: Any, key: str, axes: int) -> tuple[np.ndarray, bool]:
    """A part with a batch axis before its own `axes`, and whether that was added."""
    if isinstance(observation, dict) and key not in observation:
        raise UsageError(f"this agent needs observation[{key!r}]; its make_env() gives such an env")
    part = np.asarray(observation[key] if isinstance(observation, dict) else observation)
    if part.ndim not in (axes, axes + 1):
        raise UsageError(f"this agent cannot read {key} of shape {part.shape}")
    return (part[None], True) if part.ndim == axes else (part, False)


class _AgentEnv(gym.Env):
    """The one slot of an agent's attached envs."""

    def __init__(self, agent: Agent, envs: VectorEnv) -> None:
        self._agent, self.envs, self.render_mode = agent, envs, envs.render_mode
        self.metadata = envs.metadata
        self.observation_space = envs.single_observation_space
        self.action_space = envs.single_action_space
        self._seen: Any = None
        self._action: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**32)) if seed is None else seed
        self._seen, self._action = self.envs.reset(seed=seed, options=options), None
        self._agent.begin(0, seed)
        return unbatch(self._seen[0], 0), unbatch(self._seen[1], 0)

    def step(self, action: Any) -> Any:
        # A hierarchy's workers act on what its network made of this observation.
        self.choose()
        observations, *outcome, infos = self.envs.step(as_batch(action))
        self._seen, self._action = (observations, infos), None
        return tuple(unbatch(part, 0) for part in (observations, *outcome, infos))

    def choose(self) -> Any:
        """The agent's action for the latest observation, however often it is asked for."""
        if self._action is None:
            self._action = unbatch(self._agent.act(*self._seen), 0)
        return self._action

    def has_shown(self, observation: Any) -> bool:
        if self._seen is None:
            return False
        own = self._seen[0]
        pairs = [(own, observation)]
        if isinstance(own, dict) and isinstance(observation, dict):
            pairs = [(own[key], observation.get(key)) for key in own]
        return all(np.array_equal(np.ravel(ours), np.ravel(theirs)) for ours, theirs in pairs)

    def render(self) -> Any:
        frames: Any = self.envs.render()
        return frames[0] if frames else None

    def close(self) -> None:
        self.envs.close()
