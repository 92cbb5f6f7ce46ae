"""Playing a batch of envs through the wrappers, one game step at a time."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.common.doom_config import without_time_outs
from doom_hrl_envs.agents.heads import gumbel_noise
from doom_hrl_envs.agents.starnet.agent import LOGITS, OPTIONS, Hierarchy
from doom_hrl_envs.agents.starnet.config import StarNetConfig
from doom_hrl_envs.agents.starnet.network import MANAGER, ROLES, StarNet, Step
from doom_hrl_envs.agents.starnet.snail import Memory
from doom_hrl_envs.agents.starnet.teacher import Teacher
from doom_hrl_envs.signals import conditions
from doom_hrl_envs.wrappers.option_runner import IDLE
from doom_hrl_envs.wrappers.stack import find_attribute
from doom_hrl_envs.wrappers.vector import IntrinsicReward
from doom_hrl_envs.wrappers.vector.episodes import before_autoreset


class Steps(NamedTuple):
    """Every tensor is [N, T, ...]. Values have a column per role, and then the shared critic's."""

    awareness: torch.Tensor
    path_distance: torch.Tensor
    path_direction: torch.Tensor
    masks: torch.Tensor
    choices: torch.Tensor  # by role; IDLE for an idle worker, and for the manager within an option
    log_likelihoods: torch.Tensor  # by role
    extrinsic: torch.Tensor  # shaped, if the config says so
    intrinsic: torch.Tensor  # by role, unweighted
    may_act_next: torch.Tensor  # by worker: its option goes on, or could start, after the step
    option_ends: torch.Tensor
    ends: torch.Tensor
    values: torch.Tensor
    next_values: torch.Tensor  # zero after an exit or a death
    taught: torch.Tensor  # the teacher's features, if there is one

    def worker_bootstraps(self, extrinsic_weight: float) -> torch.Tensor:
        """What each worker's return goes on with after each step, [N, T, workers].

        A worker's critic learns only where the worker can act. Anywhere else the worker earns no
        intrinsic reward, and the manager's critic knows the extrinsic return.
        """
        elsewhere = extrinsic_weight * self.next_values[..., MANAGER, None]
        return torch.where(self.may_act_next, self.next_values[..., :MANAGER], elsewhere)


class Rollout(NamedTuple):
    steps: Steps
    memory: Memory  # from before the first step

    def split(self, envs: int) -> list["Rollout"]:
        """Envs are independent of their slots, so neighbours make as good a minibatch as any."""
        return [
            Rollout(
                Steps(*(tensor[first : first + envs] for tensor in self.steps)),
                [part[first : first + envs] for part in self.memory],
            )
            for first in range(0, len(self.steps.ends), envs)
        ]


class Collector:
    """`envs` observe awareness and reset in the same step. `option` overrules the manager."""

    def __init__(
        self,
        envs: VectorEnv,
        policy: StarNet,
        config: StarNetConfig,
        seed: int,
        option: int | None = None,
        teacher: Teacher | None = None,
    ) -> None:
        self.policy, self._config, self._option, self._teacher = policy, config, option, teacher
        self._source, self._hierarchy = envs, Hierarchy(IntrinsicReward(envs, weights={}))
        self._tensor, self._rng = policy.motion.tensor, np.random.default_rng(seed)
        self._awareness = self._tensor(self._hierarchy.envs.reset(seed=seed)[0]["awareness"])
        self._memory = policy.unpack(self._awareness.new_zeros(envs.num_envs, policy.memory_size))
        self._recalled = self._awareness.new_zeros(envs.num_envs, config.width if teacher else 0)
        self.finished: list[dict[str, Any]] = []

    @torch.no_grad()
    def collect(self) -> Rollout:
        memory, rows = self._memory, [self._step() for _ in range(self._config.rollout)]
        steps = Steps(*(torch.stack(column, 1) for column in zip(*rows, strict=True)))
        last = self._values(self._awareness, self._memory, self._privileged("path_distance"))
        onward = torch.cat([steps.values[:, 1:], last[:, None]], 1)
        next_values = torch.where(steps.ends[..., None], steps.next_values, onward)
        return Rollout(steps._replace(next_values=next_values), memory)

    def _step(self) -> Steps:
        """Its `next_values` hold only the values after a time-out."""
        envs, awareness, tensor = self._hierarchy.envs, self._awareness, self._tensor
        distance, direction = map(self._privileged, ("path_distance", "path_direction"))
        step = self.policy.step(awareness, self._memory)
        self._hierarchy.logits = logits = step.logits.cpu().numpy()
        choices = np.full((envs.num_envs, len(ROLES)), IDLE)
        likelihoods, intrinsic = np.zeros((2, *choices.shape), np.float32)
        masks, is_deciding = envs.action_masks(), envs.deciding
        options, likelihoods[:, MANAGER] = self._choose(logits[:, LOGITS["manager"]], masks)
        choices[is_deciding, MANAGER] = options[is_deciding]

        observations, sparse, terminated, truncated, info = envs.step(options)
        for name, own in envs.transitions.items():
            role = ROLES.index(name)
            choices[own.envs, role], intrinsic[own.envs, role] = own.choices, own.intrinsic
            likelihoods[own.envs, role] = np.log(own.probabilities)
        events, ends = find_attribute(self._source, "events"), terminated | truncated
        if self._config.shaping:
            sparse = self._config.shaped(sparse, events, truncated)
        else:
            sparse = without_time_outs(sparse, truncated)
        values = self._all_values(step, distance)
        after = torch.zeros_like(values)
        if truncated.any():
            cut = tensor(truncated)
            last = np.stack([final["awareness"] for final in info["final_obs"][truncated]])
            left = distance[cut] - tensor(events["progress"][truncated])
            after[cut] = self._values(tensor(last), [part[cut] for part in step.memory], left)
        for slot in np.flatnonzero(ends):
            self.finished.append({k: info["final_info"][k][slot] for k in ("outcome", "seconds")})

        goes_on, taught = tensor(~ends)[:, None], self._recalled
        if self._teacher:
            taught, recalled = self._teacher.watch(awareness, self._recalled)
            self._recalled = recalled * goes_on
        # With its age at zero, the SNAIL reads nothing of its caches.
        self._memory = [step.memory[0] * goes_on[..., None], *step.memory[1:]]
        self._awareness = tensor(observations["awareness"])
        arrays = (masks, choices, likelihoods, sparse.astype(np.float32), intrinsic)
        option_ends = info["option"]["ended"] | ends
        reached = before_autoreset({"awareness": observations["awareness"]}, info)["awareness"]
        goes_on_acting = (choices[:, :MANAGER] != IDLE) & ~option_ends[:, None]
        may_act_next = goes_on_acting | conditions.reasons(reached)
        tensors = map(tensor, (*arrays, may_act_next, option_ends, ends))
        return Steps._make([awareness, distance, direction, *tensors, values, after, taught])

    def _choose(self, logits: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each env's option and its log probability."""
        if self._option is not None:
            return np.full(len(masks), self._option), np.zeros(len(masks))
        logits = np.where(masks, logits, -np.inf)
        logits -= logits.max(1, keepdims=True)
        noise = gumbel_noise(self._rng, (len(masks), OPTIONS))
        options = (logits + noise).argmax(1)
        return options, logits[np.arange(len(masks)), options] - np.log(np.exp(logits).sum(1))

    def _values(
        self, awareness: torch.Tensor, memory: Memory, distance: torch.Tensor
    ) -> torch.Tensor:
        return self._all_values(self.policy.step(awareness, memory), distance)

    def _all_values(self, step: Step, distance: torch.Tensor) -> torch.Tensor:
        shared = self.policy.motion.value(step.features, distance)
        return torch.cat([step.values, shared[:, None]], 1)

    def _privileged(self, name: str) -> torch.Tensor:
        return self._tensor(find_attribute(self._source, name))
