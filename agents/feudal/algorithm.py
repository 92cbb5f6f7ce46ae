"""FeUdal's training: the transition policy gradient above, and PPO's clipped objective below."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.type_aliases import GymEnv, Schedule
from stable_baselines3.common.vec_env import VecEnv
from torch.nn.functional import normalize

from doom_hrl_envs.agents.feudal import equations
from doom_hrl_envs.agents.feudal.policy import EXTRINSIC, INTRINSIC, MANAGER, FeudalPolicy
from doom_hrl_envs.agents.rl import distributions, losses
from doom_hrl_envs.agents.rl.returns import generalised_advantages
from doom_hrl_envs.core.errors import InputError

_METRICS = ("worker_loss", "manager_loss", "value_loss", "entropy")


class Rollout(NamedTuple):
    """Every tensor is [T, N, ...]; T is 1 for `memory`, which is from before the first step."""

    observations: torch.Tensor
    starts: torch.Tensor
    swaps: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    memory: torch.Tensor
    moves: torch.Tensor
    manager_advantages: torch.Tensor
    worker_advantages: torch.Tensor
    returns: torch.Tensor


class FeUdal(OnPolicyAlgorithm):
    """A FeUdal Network for `Box` observations and `Discrete` actions.

    It takes the arguments of Stable-Baselines3's PPO that it names, and these.

    Args:
        policy: "MlpPolicy". Its `policy_kwargs` are width, goal_size, embedding_size and horizon.
        env: An env, a `VecEnv` or an id.
        batch_size: Steps in a minibatch, which holds whole sequences of `n_steps`.
        manager_gamma: The manager's discount for each step.
        goal_weight: Of the worker's reward for following goals.
        random_goals: The chance in training that a goal is swapped for a random one.

    Example:
        >>> FeUdal("MlpPolicy", "CartPole-v1", seed=0).learn(64).num_timesteps
        64
    """

    policy_aliases: ClassVar[dict[str, Any]] = {"MlpPolicy": FeudalPolicy}
    policy: Any

    def __init__(
        self,
        policy: Any,
        env: GymEnv | str,
        learning_rate: float | Schedule = 1e-3,
        n_steps: int = 32,
        batch_size: int = 512,
        n_epochs: int = 1,
        gamma: float = 0.99,
        manager_gamma: float = 0.997,
        gae_lambda: float = 0.95,
        clip_range: float = 0.2,
        ent_coef: float = 0.01,
        vf_coef: float = 0.5,
        max_grad_norm: float = 1.0,
        goal_weight: float = 0.01,
        random_goals: float = 0.02,
        **settings: Any,
    ) -> None:
        self.batch_size, self.n_epochs, self.clip_range = batch_size, n_epochs, clip_range
        self.manager_gamma, self.goal_weight = manager_gamma, goal_weight
        self.random_goals = random_goals
        super().__init__(
            policy,
            env,
            learning_rate,
            n_steps,
            gamma,
            gae_lambda,
            ent_coef,
            vf_coef,
            max_grad_norm,
            use_sde=False,
            sde_sample_freq=-1,
            supported_action_spaces=(spaces.Discrete,),
            **settings,
        )

    def _setup_model(self) -> None:
        if not isinstance(self.observation_space, spaces.Box):
            raise InputError(f"FeUdal needs Box observations; got {self.observation_space}")
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        shapes = (self.observation_space, self.action_space, self.lr_schedule)
        self.policy = self.policy_class(*shapes, **self.policy_kwargs).to(self.device)
        self.rollout_buffer = None  # type: ignore[assignment]
        self._memory = torch.zeros(self.n_envs, self.policy.memory_size, device=self.device)
        # The last steps' latent states and given goals. A goal of 0 earns nothing.
        shape = (2, self.policy.horizon, self.n_envs, self.policy.goal_size)
        self._history = torch.zeros(shape, device=self.device)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_memory", "_history", "_rollout"]

    @torch.no_grad()
    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int
    ) -> bool:
        callback.on_rollout_start()
        first_memory, played, outputs = self._memory, [], []
        for _ in range(n_rollout_steps):
            seen, starts = self._tensor(self._last_obs), self._tensor(self._last_episode_starts)
            swaps = self._random_goals()
            now = self.policy.unroll(seen[None], self._memory, starts[None], swaps[None])
            log_probs, self._memory = now.logits[0].log_softmax(1), now.memory
            chosen = log_probs.exp().multinomial(1)
            actions = chosen[:, 0].cpu().numpy()
            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            self._update_info_buffer(infos, dones)
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
            played.append((seen, starts, swaps, chosen, log_probs.gather(1, chosen)))
            rewards_by_critic = self._bootstrapped(rewards, dones, infos)
            outputs.append((now.values[0], now.states[0], now.given_goals[0], rewards_by_critic))
        columns = [torch.stack(column) for column in zip(*played, strict=True)]
        targets = self._targets(columns[1], *map(torch.stack, zip(*outputs, strict=True)))
        self._rollout = Rollout(*columns, first_memory[None], *targets)  # type: ignore[call-arg]
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        size = max(self.batch_size // self.n_steps, 1)
        metrics = [
            self._update_minibatch(Rollout(*(tensor[:, envs] for tensor in self._rollout)))
            for _ in range(self.n_epochs)
            for envs in torch.randperm(self.n_envs).split(size)
        ]
        self._n_updates += self.n_epochs
        for name, value in zip(_METRICS, np.mean(metrics, 0), strict=True):
            self.logger.record(f"train/{name}", value)

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def _random_goals(self) -> torch.Tensor:
        goals = normalize(torch.randn_like(self._history[0, 0]))
        return goals * (torch.rand_like(goals[:, :1]) < self.random_goals)

    def _discounts(self) -> list[float]:
        return [self.manager_gamma, self.gamma, self.gamma]

    def _bootstrapped(self, rewards: np.ndarray, dones: np.ndarray, infos: Any) -> torch.Tensor:
        """Each critic's reward, [N, 3], with the value of what a time-out cuts off."""
        rewards_by_critic = self._tensor(rewards).float()[:, None].repeat(1, 3)
        rewards_by_critic[:, INTRINSIC] = 0
        if cut := [int(n) for n in np.flatnonzero(dones) if infos[n].get("TimeLimit.truncated")]:
            last = self._tensor(np.stack([infos[n]["terminal_observation"] for n in cut]))
            starts = self._tensor(np.zeros((1, len(cut)), bool))
            values = self.policy.unroll(last[None], self._memory[cut], starts).values[0]
            rewards_by_critic[cut] += self._tensor(self._discounts()) * values
        return rewards_by_critic

    def _targets(self, starts: torch.Tensor, *outputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The rest of a `Rollout`, from one more look at where it ended."""
        (values, states, goals, rewards), horizon = outputs, self.policy.horizon
        seen, has_ended = self._tensor(self._last_obs), self._tensor(self._last_episode_starts)
        last = self.policy.unroll(seen[None], self._memory, has_ended[None])
        values, starts = torch.cat([values, last.values]), torch.cat([starts, has_ended[None]])
        states = torch.cat([self._history[0], states, last.states])
        goals = torch.cat([self._history[1], goals, last.given_goals])
        episodes = torch.cat([starts.new_zeros(horizon, self.n_envs), starts]).cumsum(0)
        kept = slice(-horizon - 1, -1)
        is_current = (episodes[kept] == episodes[-2])[..., None]
        self._history = torch.stack([states[kept], goals[kept] * is_current])

        # An action is paid for the state that it leads to.
        followed = equations.goal_reward(states, goals, episodes, horizon)[1:]
        self.logger.record("train/goal_reward", followed.mean().item())
        rewards[..., INTRINSIC] += self.goal_weight * followed
        gains = [
            generalised_advantages(
                rewards[..., n], values[..., n], starts[1:], gamma, self.gae_lambda
            )
            for n, gamma in enumerate(self._discounts())
        ]
        return (
            equations.transitions(states[horizon:], episodes[horizon:], horizon)[:-1],
            losses.normalised(gains[MANAGER]),
            losses.normalised(gains[EXTRINSIC] + gains[INTRINSIC]),
            torch.stack(gains, -1) + values[:-1],
        )

    def _update_minibatch(self, batch: Rollout) -> list[float]:
        now = self.policy.unroll(batch.observations, batch.memory[0], batch.starts, batch.swaps)
        log_probs = now.logits.log_softmax(-1)
        log_ratios = (log_probs.gather(-1, batch.actions) - batch.log_probs)[..., 0]
        worker = losses.clipped_policy_loss(log_ratios, batch.worker_advantages, self.clip_range)
        manager = equations.transition_loss(batch.moves, now.goals, batch.manager_advantages)
        value, entropy = (
            losses.value_loss(now.values, batch.returns),
            distributions.entropy(log_probs).mean(),
        )
        self.policy.optimizer.zero_grad()
        (worker + manager + self.vf_coef * value - self.ent_coef * entropy).backward()
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()
        return torch.stack([worker, manager, value, entropy]).tolist()
