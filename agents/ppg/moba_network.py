"""The MOBA's network for every hero. It embeds each minion, and in version 1 each skill."""

import torch
from torch.nn import functional

from doom_hrl_envs.agents.ppg.moba_inputs import parts_of, parts_of_v1
from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.rl.networks import dense
from doom_hrl_envs.moba.controls import LISTED_MINIONS, SKILL, TARGET_HERO, TARGET_MINION
from doom_hrl_envs.moba.state import SKILLS
from doom_hrl_envs.moba.versions import VERSIONS, Version

_EMBEDDING = 32
# Places among the logits, where each head's first choice presses nothing.
_HEADS = [sum(VERSIONS[0].sizes[:head]) for head in range(5)]
_FIRST_SKILL, _FIRST_MINION = 1 + SKILL, _HEADS[4] + 1 + TARGET_MINION - TARGET_HERO


class MobaNetwork(ActorCritic):
    """A dot product with each enemy minion adds to its logit as a target.

    With `attention` "full", the trunk also attends to each side's minions.
    """

    def __init__(
        self, version: Version, width: int, memory: bool, attention: str, features: int = 0
    ) -> None:
        parts = parts_of_v1 if version.number else parts_of
        shapes = [part.shape[1:] for part in parts(torch.zeros(1, version.observation_size))]
        (plain,), (_, minion), *skills = shapes
        lengths = [shape.numel() for shape in shapes]
        pooled = plain + minion + (2 + len(skills)) * _EMBEDDING
        super().__init__(sum(lengths[:2]), version.sizes, width, memory, pooled, features)
        self._parts, self._shapes, self._lengths = parts, shapes, lengths
        self._attention, features = attention, features or width
        # With no bias, an empty row embeds to nothing; `present` is a minion's bias.
        self.own, self.enemy = (dense(minion, _EMBEDDING, 2.0, bias=False) for _ in range(2))
        self.query = dense(features, _EMBEDDING, 0.01)
        if attention == "full":
            self.minion_queries = dense(width, 2 * _EMBEDDING)
            self.attended = dense(2 * _EMBEDDING, features, 0.5, bias=False)
        if skills:
            self.own_skill, self.enemy_skill = (dense(size, _EMBEDDING, 1.4) for _, size in skills)
            self.skill_query = dense(features, _EMBEDDING, 0.01)
        self.favour_straight_aim()

    @torch.no_grad()
    def favour_straight_aim(self) -> None:
        """At first a skill goes straight at its target, or hardly any would hit."""
        self.actor.bias[_HEADS[2:4]] = 2.0

    def describe(self, observations: torch.Tensor) -> torch.Tensor:
        return torch.cat([part.flatten(1) for part in self._parts(observations)[:2]], 1)

    def prepare(self, observations: torch.Tensor) -> torch.Tensor:
        """Rows keep their own scale, which must be the same in every row."""
        plain, *rows = (part.flatten(1) for part in self._parts(observations))
        plain = self.standardised(torch.cat([plain, rows[0]], 1))[:, : self._lengths[0]]
        return torch.cat([plain, *(2 * part for part in rows)], 1)

    def unroll(
        self, prepared: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        plain, minions, *skills = (
            part.unflatten(-1, shape)
            for part, shape in zip(prepared.split(self._lengths, -1), self._shapes, strict=True)
        )
        ours, theirs = minions.split(LISTED_MINIONS, -2)
        own, enemy = self.own(ours).relu(), self.enemy(theirs).relu()
        embedded = [own, enemy]
        if skills:
            embedded += [self.own_skill(skills[0]).relu(), self.enemy_skill(skills[1]).relu()]
        pooled = (rows.sum(-2) / 2 for rows in embedded)
        hidden = self.first(torch.cat([plain, theirs[:, :, 0], *pooled], -1)).relu()
        seen = self.second(hidden)
        if self._attention == "full":
            queries = self.minion_queries(hidden).chunk(2, -1)
            seen = seen + self.attended(torch.cat(list(map(_attend, queries, (own, enemy))), -1))
        features, memory = self.remember(seen.relu(), memory, ends)
        logits = self.actor(features).float()
        logits = _added(logits, _FIRST_MINION, _matches(self.query(features), enemy))
        if skills:
            # The skills share the first slot's logit, so only what they do tells them apart.
            slots = logits[..., _FIRST_SKILL : _FIRST_SKILL + SKILLS]
            pointed = _matches(self.skill_query(features), embedded[2])
            logits = _added(logits, _FIRST_SKILL, pointed + slots[..., :1] - slots)
        return logits, features, memory


def _matches(query: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return (rows * query[..., None, :]).sum(-1)


def _attend(query: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    weights = (_matches(query, rows) / _EMBEDDING**0.5).softmax(-1)
    return (weights[..., None] * rows).sum(-2)


def _added(logits: torch.Tensor, first: int, more: torch.Tensor) -> torch.Tensor:
    return logits + functional.pad(more, (first, logits.shape[-1] - first - more.shape[-1]))
