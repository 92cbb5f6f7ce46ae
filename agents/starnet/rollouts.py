"""StarNet's actor, and the rollout that it leaves."""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from doom_hrl_envs.agents.policies.heads import gumbel_noise
from doom_hrl_envs.agents.starnet.agent import LOGITS, OPTIONS, Hierarchy, network_inputs
from doom_hrl_envs.agents.starnet.network import MANAGER, ROLES, StarNet, Step
from doom_hrl_envs.agents.starnet.snail import Memory
from doom_hrl_envs.agents.starnet.teacher import Teacher
from doom_hrl_envs.agents.starnet.threat_critic import read_threats
from doom_hrl_envs.agents.training.collector import Actor, Columns
from doom_hrl_envs.agents.training.route import RouteReader
from doom_hrl_envs.signals import conditions
from doom_hrl_envs.wrappers.autoreset import before_autoreset
from doom_hrl_envs.wrappers.option_runner import IDLE
from doom_hrl_envs.wrappers.vector import IntrinsicReward


class Steps(NamedTuple):
    """Every tensor is [N, T, ...]. Values have a column per role, and then the shared critic's."""

    awareness: torch.Tensor
    surroundings: torch.Tensor
    path_distance: torch.Tensor
    path_direction: torch.Tensor
    threats: torch.Tensor  # empty, unless a critic is told them
    masks: torch.Tensor
    choices: torch.Tensor  # by role; IDLE for an idle worker, and for the manager within an option
    log_probs: torch.Tensor  # by role
    extrinsic: torch.Tensor  # shaped, if the config says so
    intrinsic: torch.Tensor  # by role, unweighted
    may_act_next: torch.Tensor  # by worker: its option goes on, or could start, after the step
    option_ends: torch.Tensor
    ends: torch.Tensor
    values: torch.Tensor
    next_values: torch.Tensor  # zero after an exit or a death
    taught: torch.Tensor  # what the teacher made of the step, if there is one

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


class StarNetActor(Actor):
    """Plays through the wrappers, one game step at a time. `option` overrules the manager."""

    value_shape, time_axis = (len(ROLES) + 1,), 1

    def __init__(
        self,
        envs: VectorEnv,
        policy: StarNet,
        seed: int,
        option: int | None,
        teacher: Teacher | None,
        guard_chance: float,
    ) -> None:
        self._route = RouteReader(envs)
        self._hierarchy = Hierarchy(IntrinsicReward(envs), policy.remembers, guard_chance)
        super().__init__(self._hierarchy.envs, policy)
        self._option, self._teacher, self._rng = option, teacher, np.random.default_rng(seed)
        zeros = functools.partial(torch.zeros, envs.num_envs, device=self.device)
        self._memory = policy.unpack(zeros(policy.memory_size))
        self._untaught = zeros(0)
        if teacher:
            teacher.begin(envs)

    def begin(self, observations: Any) -> None:
        self._first_memory = self._memory

    def act(self, observations: Any) -> tuple[Any, Columns]:
        envs, observed = self.envs, self._observed(observations)
        step = self.policy.step(observed, self._memory)
        surroundings, awareness = self.policy.split(observed)
        self._memory, self._hierarchy.logits = step.memory, step.logits.cpu().numpy()
        self._choices = np.full((envs.num_envs, len(ROLES)), IDLE)
        self._log_probs = np.zeros(self._choices.shape, np.float32)
        masks, logits = envs.action_masks(), self._hierarchy.logits[:, LOGITS["manager"]]
        options, self._log_probs[:, MANAGER] = self._choose(logits, masks)
        self._choices[envs.deciding, MANAGER] = options[envs.deciding]
        kept = {name: self.tensor(array) for name, array in self._route.before_step().items()}
        kept |= {"awareness": awareness, "surroundings": surroundings, "masks": self.tensor(masks)}
        kept["taught"] = self._teacher.watch(awareness) if self._teacher else self._untaught
        kept["threats"] = self._threats = self._threats_now()
        return options, kept | {
            "values": self._all_values(step, kept["path_distance"], kept["threats"])
        }

    def values(self, observations: Any, timed_out: np.ndarray | None = None) -> torch.Tensor:
        slots = slice(None) if timed_out is None else self.tensor(timed_out)
        memory = [part[slots] for part in self._memory]
        step = self.policy.step(self._observed(observations), memory)
        # Envs that timed out have begun anew, so their threats are those of a step before.
        threats = self._threats_now() if timed_out is None else self._threats[slots]
        return self._all_values(step, self.tensor(self._route.distance(timed_out)), threats)

    def observe(self, observations: Any, ends: np.ndarray, info: dict[str, Any]) -> Columns:
        choices, log_probs, intrinsic = (
            self._choices,
            self._log_probs,
            np.zeros_like(self._log_probs),
        )
        for name, own in self.envs.transitions.items():
            role = ROLES.index(name)
            choices[own.envs, role], intrinsic[own.envs, role] = own.choices, own.intrinsic
            log_probs[own.envs, role] = np.log(own.probabilities)
        goes_on = self.tensor(~ends)[:, None]
        if self._teacher:
            self._teacher.forget(ends)
        # With its age at zero, the SNAIL reads nothing of its caches.
        self._memory = [self._memory[0] * goes_on[..., None], *self._memory[1:]]
        option_ends = info["option"]["ended"] | ends
        reached = before_autoreset({"awareness": observations["awareness"]}, info)["awareness"]
        goes_on_acting = (choices[:, :MANAGER] != IDLE) & ~option_ends[:, None]
        kept = {"choices": choices, "log_probs": log_probs, "intrinsic": intrinsic}
        kept |= {"option_ends": option_ends}
        kept |= {"may_act_next": goes_on_acting | conditions.reasons(reached)}
        return {name: self.tensor(array) for name, array in kept.items()}

    def finish(self, columns: Columns, last_values: torch.Tensor) -> Rollout:
        onward = torch.cat([columns["values"][:, 1:], last_values[:, None]], 1)
        next_values = torch.where(columns["ends"][..., None], columns.pop("final_values"), onward)
        steps = Steps(extrinsic=columns.pop("rewards"), next_values=next_values, **columns)
        return Rollout(steps, self._first_memory)

    def _observed(self, observations: Any) -> torch.Tensor:
        return self.tensor(network_inputs(observations, self.policy.remembers))

    def _threats_now(self) -> torch.Tensor:
        return self.tensor(read_threats(self.envs, self.policy.threat_critic is not None))

    def _choose(self, logits: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each env's option and its log probability."""
        if self._option is not None:
            return np.full(len(masks), self._option), np.zeros(len(masks))
        logits = np.where(masks, logits, -np.inf)
        logits -= logits.max(1, keepdims=True)
        noise = gumbel_noise(self._rng, (len(masks), OPTIONS))
        options = (logits + noise).argmax(1)
        return options, logits[np.arange(len(masks)), options] - np.log(np.exp(logits).sum(1))

    def _all_values(
        self, step: Step, distance: torch.Tensor, threats: torch.Tensor
    ) -> torch.Tensor:
        shared = self.policy.motion.value(step.features, distance)
        if threats.numel():
            shared = self.policy.threat_critic(step.features, threats, shared)
        return torch.cat([step.values, shared[:, None]], 1)
