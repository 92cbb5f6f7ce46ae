"""The MOBA's network, for every hero: minions are embedded one by one, and pointed at."""

import torch

from doom_hrl_envs.agents.ppg.network import ActorCritic
from doom_hrl_envs.agents.rl.networks import dense
from doom_hrl_envs.moba.controls import LISTED_MINIONS, MOBA_ACTIONS, MOVE
from doom_hrl_envs.moba.layout import OBSERVATION, observation_span
from doom_hrl_envs.moba.state import SKILLS

SIZES = [len(subspace.choices) for subspace in MOBA_ACTIONS.subspaces]
_OWN, _ENEMY = observation_span("own_minions"), observation_span("enemy_minions")
_SHOTS, _BUTTONS = observation_span("enemy_shots"), observation_span("buttons")
_MINION = (_OWN.stop - _OWN.start) // LISTED_MINIONS
_EMBEDDING = 32
# The other buttons only repeat what is present.
_END = _BUTTONS.start + MOVE + 1
_DERIVED = 4 * SKILLS + 4
_INPUTS = _END + _DERIVED
_PLAIN = _INPUTS - 2 * LISTED_MINIONS * _MINION
_FIRST_MINION, _AIMS = sum(SIZES[:-1]) + 3, (sum(SIZES[:2]), sum(SIZES[:3]))


def _rows(observations: torch.Tensor, block: str) -> dict[str, torch.Tensor]:
    """Each field's first value, [N, rows]."""
    kind = OBSERVATION[block].base
    rows = observations[:, observation_span(block)].unflatten(1, (-1, kind.itemsize // 4))
    return {name: rows[..., place[1] // 4] for name, place in (kind.fields or {}).items()}


def _threats(observations: torch.Tensor) -> list[torch.Tensor]:
    """For each enemy shot: how close its path comes to us, and on which side it passes."""
    shot = _rows(observations, "enemy_shots")
    path = shot["path_x"].square() + shot["path_y"].square() + 1e-6
    along = (-(shot["dx"] * shot["path_x"] + shot["dy"] * shot["path_y"]) / path).clamp(0, 1)
    x, y = shot["dx"] + along * shot["path_x"], shot["dy"] + along * shot["path_y"]
    gap = (x.square() + y.square()).sqrt()
    danger = shot["present"] * (1 - 5 * (gap - shot["radius"])).clamp(0, 1)
    across = shot["path_y"].sign() * danger
    return [danger, danger * x / (gap + 0.02), danger * y / (gap + 0.02), across]


def _bearings(observations: torch.Tensor) -> list[torch.Tensor]:
    """The enemy hero's direction, and how far it and the enemy tower are from being in reach."""
    hero, building = _rows(observations, "heroes"), _rows(observations, "buildings")
    distance, seen = hero["distance"][:, 1:], hero["visible"][:, 1:]
    margins = (building["reach"] - building["distance"])[:, 2:]
    exposure = ((8 * margins + 0.4).tanh() + 1) * building["reach"][:, 2:].sign()
    return [
        *(hero[axis][:, 1:] / (distance + 0.02) for axis in ("dx", "dy")),
        seen * (8 * (hero["reach"][:, :1] - distance) + 0.4).tanh(),
        exposure.sum(1, keepdim=True),
    ]


class MobaNetwork(ActorCritic):
    def __init__(self, width: int, memory: bool) -> None:
        super().__init__(_INPUTS, SIZES, width, memory, _PLAIN + _MINION + 2 * _EMBEDDING)
        # With no bias, an empty row embeds to nothing; `present` is a minion's bias.
        self.own, self.enemy = (dense(_MINION, _EMBEDDING, 2.0, bias=False) for _ in range(2))
        self.query = dense(width, _EMBEDDING, 0.01)
        with torch.no_grad():
            # At first a skill goes straight at its target, or hardly any would hit.
            self.actor.bias[list(_AIMS)] = 2.0

    def describe(self, observations: torch.Tensor) -> torch.Tensor:
        """Plain values, then the minions' rows."""
        plain = (observations[:, : _OWN.start], observations[:, _SHOTS.start : _END])
        derived = (*_threats(observations), *_bearings(observations))
        return torch.cat([*plain, *derived, observations[:, _OWN.start : _ENEMY.stop]], 1)

    def prepare(self, observations: torch.Tensor) -> torch.Tensor:
        """Minions keep their own scale, which must be the same in every row."""
        minions = 2 * observations[:, _OWN.start : _ENEMY.stop]
        return torch.cat([super().prepare(observations)[:, :_PLAIN], minions], 1)

    def unroll(
        self, prepared: torch.Tensor, memory: torch.Tensor, ends: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows = prepared[..., _PLAIN:].unflatten(-1, (2, LISTED_MINIONS, _MINION))
        own, enemy = self.own(rows[:, :, 0]).relu(), self.enemy(rows[:, :, 1]).relu()
        pooled = (own.sum(-2) / 2, enemy.sum(-2) / 2)
        inputs = torch.cat([prepared[..., :_PLAIN], rows[:, :, 1, 0], *pooled], -1)
        features, memory = self.trunk(inputs, memory, ends)
        pointed = (enemy * self.query(features)[:, :, None]).sum(-1)
        logits = self.actor(features).float()
        return logits + torch.nn.functional.pad(pointed, (_FIRST_MINION, 1)), features, memory
