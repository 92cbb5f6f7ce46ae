"""The MOBA's bots and policies as agents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.prediction import Predicts, part_of
from doom_hrl_envs.core.errors import InputError, UsageError
from doom_hrl_envs.moba.opponents import Opponent, Policy, load_opponent
from doom_hrl_envs.moba.versions import BY_SIZE, VERSIONS
from doom_hrl_envs.moba.workers import OPTION_NAMES
from doom_hrl_envs.wrappers.stack import button_layout


class MobaAgent(Predicts):
    """The code that would play the opponent, given the observation only."""

    def __init__(self, player: str | Opponent) -> None:
        self._name = player if isinstance(player, str) else "this policy"
        self.player = load_opponent(player, is_batched=True)
        self._streams = self._ticks = self._options = np.zeros(0, np.int64)
        self._played = self.player.version
        self.env_id = self._played.env_id
        if isinstance(self.player, Policy) and self.player.has_manager:
            self.current_options = self._current_options

    def attach(self, envs: VectorEnv) -> VectorEnv:
        playable = {one.actions: one for one in VERSIONS[self.player.version.number :]}
        if (layout := button_layout(envs, self._name)) not in playable:
            ids = " and ".join(one.env_id for one in playable.values())
            raise InputError(f"{self._name} plays only {ids}")
        self._played = playable[layout]
        self._streams, self._ticks = np.zeros((2, envs.num_envs), np.int64)
        self._memory = np.zeros((envs.num_envs, self.player.memory_size), np.float32)
        return envs

    def begin(self, slot: int, seed: int) -> None:
        self._streams[slot], self._ticks[slot] = np.random.default_rng([seed, 1]).integers(2**62), 0
        self._memory[slot] = 0

    def act(self, observations: Any, infos: dict[str, Any]) -> np.ndarray:
        views = np.ascontiguousarray(observations, np.float32)
        if views.shape != (shape := (len(self._ticks), self._played.observation_size)):
            raise InputError(
                f"the agent needs the observations of the envs it was attached to, shape "
                f"{shape}; got {views.shape}"
            )
        if isinstance(self.player, Policy):
            choices = self.player.choose(views, self._streams, self._ticks, self._memory)
            buttons, self._options = self.player.buttons_of(choices), choices[:, -1]
        else:
            buttons = self.player.act(views, self._streams, self._ticks, self._memory)
        self._ticks += 1
        return buttons

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """(buttons, next state). A bot's state is its random stream and its tick."""
        if isinstance(self.player, Policy):
            return super().predict(observation, state, episode_start, deterministic)
        (views,), is_single = self._batch_of(observation)
        fresh = np.random.randint(2**31, size=len(views)) * (not deterministic)
        own = np.array([fresh, np.zeros(len(views))], np.int64)
        if state is not None:
            starts = np.zeros(len(views)) if episode_start is None else episode_start
            own = np.where(np.reshape(starts, -1), own, state[0])
        buttons = self.player.act(views, own[0], own[1], np.zeros((len(views), 0), np.float32))
        own[1] += 1
        return buttons[0] if is_single else buttons, (own,)

    def _current_options(self) -> list[str]:
        return [OPTION_NAMES[option] for option in self._options.tolist()]

    @property
    def _state_size(self) -> int:
        return self.player.memory_size

    def _batch_of(self, observation: Any) -> tuple[Sequence[np.ndarray], bool]:
        views, is_single = part_of(observation, "the MOBA's observation", 1)
        if views.shape[1] not in BY_SIZE:
            raise InputError(f"{self._name} needs the MOBA's observation; got shape {views.shape}")
        return [np.ascontiguousarray(views, np.float32)], is_single

    def _logits_by_head(
        self, inputs: Sequence[np.ndarray], memory: np.ndarray
    ) -> tuple[Sequence[np.ndarray], np.ndarray]:
        if not isinstance(self.player, Policy):
            raise UsageError(f"{self._name} is a script, which has no action probabilities")
        return self.player.heads(inputs[0], memory), memory

    def _buttons_of(self, choices: np.ndarray) -> np.ndarray:
        assert isinstance(self.player, Policy)
        return self.player.buttons_of(choices)
