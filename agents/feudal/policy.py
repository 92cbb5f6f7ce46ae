"""The manager, which sets directions in a latent space, and the worker, which follows them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import nn
from torch.nn.functional import normalize

from doom_hrl_envs.agents.feudal import equations
from doom_hrl_envs.agents.rl.networks import dense
from doom_hrl_envs.core.errors import UsageError

# The critics: of the manager's return, and of the worker's two.
MANAGER, EXTRINSIC, INTRINSIC = range(3)


class Outputs(NamedTuple):
    """Each is [T, N, ...], but for the memory after the last step."""

    logits: torch.Tensor
    values: torch.Tensor
    states: torch.Tensor
    goals: torch.Tensor
    given_goals: torch.Tensor
    memory: torch.Tensor


class FeudalPolicy(BasePolicy):
    """`horizon` is the paper's c, and also the radius of the manager's dilated LSTM."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        width: int = 64,
        goal_size: int = 32,
        embedding_size: int = 8,
        horizon: int = 8,
        **settings: Any,
    ) -> None:
        super().__init__(observation_space, action_space, **settings)
        self.horizon, self.goal_size = horizon, goal_size
        self._sizes = {"width": width, "goal_size": goal_size}
        self._sizes |= {"embedding_size": embedding_size, "horizon": horizon}
        # The worker's LSTM; then the manager's, and the given goals, for the last steps.
        self._parts = [width] * 2 + [horizon * goal_size] * 3
        self.memory_size = sum(self._parts)
        self.features_extractor = self.make_features_extractor()
        seen = self.features_extractor.features_dim
        self.to_state, self.manager = dense(seen, goal_size), nn.LSTMCell(goal_size, goal_size)
        self.manager_critic = _critic(2 * goal_size, width, 1)
        # With no bias, the worker cannot ignore its goals.
        self.embed = dense(goal_size, embedding_size, bias=False)
        self.worker, self.from_features = nn.LSTMCell(seen, width), dense(seen, width)
        self.to_actions = dense(width, int(action_space.n) * embedding_size, 0.01)
        self.worker_critic = _critic(width + goal_size, width, 2)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def unroll(
        self,
        observations: torch.Tensor,
        memory: torch.Tensor,
        starts: torch.Tensor,
        swaps: torch.Tensor | None = None,
    ) -> Outputs:
        """`starts` marks episodes' first steps. Where `swaps` is not 0, it is the given goal."""
        horizon, count = self.horizon, starts.shape[1]
        hidden, cell, *past = memory.split(self._parts, 1)
        outputs, cells, given = (p.unflatten(1, (horizon, -1)).transpose(0, 1) for p in past)
        episodes = torch.cat([starts.new_zeros(horizon, count), starts]).long().cumsum(0)
        assert self.features_extractor is not None
        seen = self.extract_features(observations.flatten(0, 1), self.features_extractor)
        seen = seen.unflatten(0, (-1, count))

        states = self.to_state(seen).relu()
        outputs, cells = equations.dilated(self.manager, states, (outputs, cells), episodes)
        plans = equations.pooled(outputs, episodes, horizon)
        goals = normalize(plans, dim=-1)
        # No gradient passes from the worker to the manager, or goals would lose their meaning.
        new = goals.detach()
        if swaps is not None:
            new = torch.where(swaps.any(-1, keepdim=True), swaps, new)
        given = torch.cat([given, new])
        course = equations.pooled(given, episodes, horizon) / horizon

        hiddens = []
        for features, carry in zip(seen, ~starts[..., None], strict=True):
            hidden, cell = self.worker(features, (hidden * carry, cell * carry))
            hiddens.append(hidden)
        work = (torch.stack(hiddens) + self.from_features(seen)).relu()
        embeddings = self.to_actions(work).unflatten(-1, (-1, self.embed.out_features))
        logits = (embeddings * self.embed(course)[:, :, None]).sum(-1)

        values = (
            self.manager_critic(torch.cat([states, plans / horizon], -1)),
            self.worker_critic(torch.cat([work, course], -1)),
        )
        is_current = (episodes[-horizon:] == episodes[-1])[..., None]
        past = [(p[-horizon:] * is_current).transpose(0, 1) for p in (outputs, cells, given)]
        memory = torch.cat([hidden, cell, *(part.flatten(1) for part in past)], 1)
        return Outputs(logits, torch.cat(values, -1), states, goals, new, memory)

    def forward(self, observations: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """One step: logits and the next memory, which is zero at an episode's start."""
        starts = torch.zeros_like(memory[None, :, 0], dtype=torch.bool)
        thoughts = self.unroll(observations[None], memory, starts)
        return thoughts.logits[0], thoughts.memory

    @torch.no_grad()
    def predict(
        self,
        observation: Any,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """As in sb3-contrib's recurrent policies: pass the returned state back in."""
        observations, is_batch = self.obs_to_tensor(observation)
        memory = torch.zeros(len(observations), self.memory_size, device=self.device)
        if state is not None:
            memory[:] = torch.as_tensor(state[0])
        if episode_start is not None:
            memory[torch.as_tensor(episode_start, dtype=torch.bool).reshape(-1)] = 0
        logits, memory = self(observations, memory)
        choices = logits.argmax(1) if deterministic else logits.softmax(1).multinomial(1)[:, 0]
        return (choices if is_batch else choices[0]).cpu().numpy(), (memory.cpu().numpy(),)

    def _predict(self, observation: Any, deterministic: bool = False) -> torch.Tensor:
        raise UsageError("a FeUdal policy needs its state; call predict")

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = ("features_extractor_class", "features_extractor_kwargs")
        names += ("optimizer_class", "optimizer_kwargs")  # type: ignore[assignment]
        own = {name: getattr(self, name) for name in names} | self._sizes
        return super()._get_constructor_parameters() | own | {"lr_schedule": self._dummy_schedule}


def _critic(inputs: int, width: int, values: int) -> nn.Module:
    return nn.Sequential(dense(inputs, width), nn.ReLU(), dense(width, values, 0.1))
