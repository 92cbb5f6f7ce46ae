"""A MOBA observation as the network takes it: plain values, and rows to embed one by one."""

import torch

from doom_hrl_envs.moba.controls import BUILD, BUTTONS, HEAL, MOVE, SKILL
from doom_hrl_envs.moba.layout import OBSERVATION_V1, observation_span
from doom_hrl_envs.moba.state import SKILLS

_OWN = observation_span("own_minions")
_SHOTS, _BUTTONS = observation_span("enemy_shots"), observation_span("buttons")


def _table(observations: torch.Tensor, block: str) -> torch.Tensor:
    """[N, rows, values]."""
    size = OBSERVATION_V1[block].base.itemsize // 4
    return observations[:, observation_span(block)].unflatten(1, (-1, size))


def _rows(observations: torch.Tensor, block: str) -> dict[str, torch.Tensor]:
    """Each field's first value, [N, rows]."""
    rows, kind = _table(observations, block), OBSERVATION_V1[block].base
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


def parts_of(observations: torch.Tensor) -> list[torch.Tensor]:
    """In version 0: plain values, [N, values], and both sides' minions, [N, rows, values]."""
    # The other buttons only repeat what is present.
    plain = (
        observations[:, : _OWN.start],
        observations[:, _SHOTS.start : _BUTTONS.start + MOVE + 1],
    )
    derived = (*_threats(observations), *_bearings(observations))
    return [torch.cat([*plain, *derived], 1), _minions(observations)]


def parts_of_v1(observations: torch.Tensor) -> list[torch.Tensor]:
    """Also our skills and the enemy's, as rows. No plain value tells a skill's slot."""
    buttons, threats = observations[:, _BUTTONS.start :], torch.stack(_threats(observations), -1)
    blocks = ("match", "heroes", "private", "buildings", "traits", "monsters", "shop")
    plain = [observations[:, observation_span(block)] for block in blocks]
    plain += [buttons[:, :SKILL], buttons[:, HEAL : MOVE + 1], buttons[:, BUTTONS : BUILD + 1]]
    plain += [_table(observations, "offers")[:, 0], threats.sum(1), *_bearings(observations)]
    ours, theirs = _table(observations, "effects").split(SKILLS, 1)
    return [
        torch.cat(plain, 1),
        _minions(observations),
        torch.cat([_table(observations, "skills"), ours, buttons[:, SKILL:HEAL, None]], -1),
        torch.cat([_table(observations, "enemy_shots"), theirs, threats], -1),
    ]


def _minions(observations: torch.Tensor) -> torch.Tensor:
    return torch.cat(
        [_table(observations, "own_minions"), _table(observations, "enemy_minions")], 1
    )
