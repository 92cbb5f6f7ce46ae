"""PPG's two phases (Cobbe et al., 2021), on a shared trunk."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from doom_hrl_envs.agents.common import distributions, losses
from doom_hrl_envs.agents.common.devices import in_precision
from doom_hrl_envs.agents.common.muon import Optimizers
from doom_hrl_envs.agents.ppg.arena import FORBIDDEN
from doom_hrl_envs.agents.ppg.config import PpgConfig
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.ppg.rollouts import Rollout

Figures = dict[str, float]


class Learner:
    def __init__(self, network: ActorCritic, config: PpgConfig, seed: int) -> None:
        self._network, self._config = network, config
        self._rng = np.random.default_rng([seed, 3])
        matrices = network.hidden_matrices()
        # Each phase has its own optimiser, as their gradients differ in size.
        self.optimizers = {
            phase: Optimizers(network, matrices, config.weight_decay, config.precision)
            for phase in ("policy-", "auxiliary-")
        }
        self._cache: list[Rollout] = []

    def policy_phase(self, rollout: Rollout, share: float) -> Figures:
        """One update of dual-clip PPO. `share` scales the learning rate and the entropy bonus."""
        config = self._config
        self._network.usual_returns.note(rollout.returns.reshape(-1, 1))
        if config.normalise:
            rollout = rollout._replace(advantages=losses.normalised(rollout.advantages))
        self.optimizers["policy-"].set_rate(config.learning_rate * share)
        batches = [batch for _ in range(config.epochs) for batch in self._minibatches(rollout)]
        figures = [self._improve_policy(batch, config.entropy * share) for batch in batches]
        if config.auxiliary:
            self._cache += batches[: len(batches) // config.epochs]
        return _means(("loss/policy", "loss/value", "policy/entropy", "policy/kl"), figures)

    def auxiliary_phase(self, share: float) -> Figures:
        """Teach the trunk the cached returns, while the policy stays where it stands."""
        batches, self._cache = self._cache, []
        with torch.no_grad():
            anchors = [self._think(batch)[0] for batch in batches]
        self.optimizers["auxiliary-"].set_rate(self._config.auxiliary_learning_rate * share)
        figures = [
            self._distil(batches[index], anchors[index])
            for _ in range(self._config.auxiliary_epochs)
            for index in self._rng.permutation(len(batches))
        ]
        return _means(("auxiliary/value", "auxiliary/kl"), figures)

    def _improve_policy(self, batch: Rollout, entropy_weight: float) -> torch.Tensor:
        config, sizes = self._config, self._network.sizes
        logs, value_loss = self._think(batch, config.auxiliary and config.shield_trunk)
        likelihoods = distributions.log_likelihood(logs, batch.choices, sizes, batch.used)
        log_ratios = likelihoods - batch.log_likelihoods
        policy_loss = losses.dual_clipped_policy_loss(
            log_ratios, batch.advantages, config.clip, config.dual_clip
        )
        spread = distributions.entropy(logs, sizes, batch.used).mean()
        loss = policy_loss + config.value_weight * value_loss - entropy_weight * spread
        self.optimizers["policy-"].descend(loss, config.max_gradient)
        kl = (log_ratios.exp() - 1 - log_ratios).mean()
        return torch.stack([policy_loss, value_loss, spread, kl]).detach()

    def _distil(self, batch: Rollout, anchor: torch.Tensor) -> torch.Tensor:
        config = self._config
        logs, value_loss = self._think(batch)
        kl = distributions.divergence(anchor, logs).mean()
        loss = config.value_weight * value_loss + config.kl_weight * kl
        self.optimizers["auxiliary-"].descend(loss, config.max_gradient)
        return torch.stack([value_loss, kl]).detach()

    def _think(self, batch: Rollout, shields_trunk: bool = False) -> tuple[torch.Tensor, ...]:
        """The log probabilities, and the value's error."""
        network = self._network
        with in_precision(self._config.precision, network):
            logits, features, _ = network.unroll(batch.prepared, batch.memory[0], batch.ends)
            values = network.standard_value(features.detach() if shields_trunk else features)
        masked = logits.masked_fill(~batch.allowed, FORBIDDEN)
        error = losses.value_loss(values, network.usual_returns(batch.returns))
        return distributions.log_probabilities(masked, network.sizes), error

    def _minibatches(self, rollout: Rollout) -> Iterator[Rollout]:
        """Of whole sequences for a network with a memory, and else of single steps."""
        if not self._network.memory_size:
            memory = rollout.memory.new_zeros(*rollout.ends.shape, 0)
            rollout = Rollout(*(t.flatten(0, 1)[None] for t in rollout._replace(memory=memory)))
        length, count = rollout.ends.shape
        order = torch.from_numpy(self._rng.permutation(count)).to(rollout.ends.device)
        for part in order.chunk(max(length * count // self._config.minibatch, 1)):
            yield Rollout(*(tensor.index_select(1, part) for tensor in rollout))


def _means(names: Sequence[str], rows: Sequence[torch.Tensor]) -> Figures:
    return dict(zip(names, torch.stack(list(rows)).mean(0).tolist(), strict=True))
