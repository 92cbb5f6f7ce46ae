"""`stardoom train vision`: the one network behind learned awareness."""

import functools
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch.nn import functional

from doom_hrl_envs.agents.perception.cell_targets import (
    FAMILY_OF_KIND,
    PLACE_IN_FAMILY,
    CellTargets,
    cell_targets,
    mirrored,
)
from doom_hrl_envs.agents.perception.dataset import DETAIL, Split
from doom_hrl_envs.agents.perception.depth import depth_error, is_blocked, logistic
from doom_hrl_envs.agents.perception.lock_messages import add_messages
from doom_hrl_envs.agents.perception.supervised import (
    VALIDATION_BATCH,
    FittingConfig,
    Losses,
    Subject,
    fit,
)
from doom_hrl_envs.agents.perception.vision_network import (
    BIN_WIDTH,
    BINS,
    FIRST_BIN,
    VisionNetwork,
)
from doom_hrl_envs.agents.rl.devices import in_precision, tensor_for
from doom_hrl_envs.agents.training.onnx_export import onnx_bytes
from doom_hrl_envs.agents.training.run import load_weights
from doom_hrl_envs.core.config import setting
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.files import write_atomically
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.layout import field
from doom_hrl_envs.wrappers.perception import outputs
from doom_hrl_envs.wrappers.perception.detections import KIND
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH
from doom_hrl_envs.wrappers.perception.networks import WEIGHTS
from doom_hrl_envs.wrappers.perception.outputs import BODY, ENEMY_KIND, FACE, Outputs

ALGORITHM = "vision"
_WEIGHTS = {
    "scores": 0.4, "measures": 0.3, "kinds": 0.15, "depth": 1.5, "rays": 1.5, "floors": 1.0,
    "whole": 0.3,
}  # fmt: skip
# By family, and by measure. Aiming turns on a thing's middle.
_FAMILY_WEIGHTS = np.array([3.5, 1.0, 0.3, 0.8, 1.5, 2.0, 1.2], np.float32)
_MEASURE_WEIGHTS = np.array([0.25, 0.25, 0.25, 0.25, 0.6, 1.5], np.float32)
# A ray's target is spread over its neighbouring bins, with this deviation.
_BIN_DEVIATION = 0.6 * BIN_WIDTH
# The share of each batch that is drawn among the frames which show a rare kind.
_RARE_SHARES = {layout.LOCK: 0.08, layout.KEY: 0.03, layout.LEVER: 0.02, layout.PROJECTILE: 0.02}
# With `rare_data`, the same for its frames; and the shares for those with a gate, and for any.
_MORE_SHARES, _GATE_SHARE, _ANY_SHARE = (
    {layout.LOCK: 0.055, layout.KEY: 0.06, layout.LEVER: 0.02},
    0.02,
    0.02,
)
# Likewise for hurting floor, which one ray in 400 meets.
_HAZARD_SHARE = 0.03
# Of a door's keys, and of whether a switch is a lever. A lock shows only in the trim beside a door.
_FLAG_WEIGHTS = np.array([*[12.0] * outputs.KEYS, 3.0], np.float32)
_MESSAGE_SHARE = 0.25
_BY_RAY = ("free", "hazard_rays", "gates")
Errors = dict[str, torch.Tensor]
# Frames, as their split and their indices in it.
Picks = list[tuple[Split, np.ndarray]]


class VisionConfig(FittingConfig):
    rare_data: str = ""
    steps: int = setting(1_000_000, 1, 10**12)
    batch: int = setting(64, 2, 4096)
    learning_rate: float = setting(4e-3, 0, 1)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


def _errors(
    network: VisionNetwork, picks: Picks, precision: str, rng: np.random.Generator | None = None
) -> Errors:
    """With `rng`, the frames are augmented."""
    parts = [(split.frames(own), split.depths(own), split.vectors(own)) for split, own in picks]
    frames, depths, vectors = map(np.concatenate, zip(*parts, strict=True))
    things = [split.things[index] for split, own in picks for index in own.tolist()]
    if rng:
        for place in np.flatnonzero(rng.random(len(frames)) < 0.5).tolist():
            things[place] = mirrored(things[place])
            frames[place], depths[place] = frames[place, :, ::-1], depths[place, :, ::-1]
            for name in _BY_RAY:
                field(vectors, name)[place] = field(vectors, name)[place, ::-1]
        add_messages(frames, _MESSAGE_SHARE, rng)
    with in_precision(precision, network):
        cells, rays, whole = network.raw(tensor_for(network, frames))
    on_device, targets = functools.partial(tensor_for, network), cell_targets(things)
    cells = cells.permute(0, 2, 3, 1)
    own = cells[tuple(map(on_device, targets.places))].float()
    log_depth = cells[..., outputs.DEPTH].float() + outputs.LOG_USUAL_DISTANCE
    truths = np.stack([is_blocked(vectors), field(vectors, "on_hazard")[:, 0] > 0], 1)
    errors = _ray_errors(network, rays.float(), *(on_device(field(vectors, n)) for n in _BY_RAY))
    errors["depth"] = depth_error(log_depth, on_device(depths))
    errors["whole"] = logistic(whole.float(), on_device(truths))
    summed = _thing_errors(own, targets, field(vectors, "held"), on_device)
    summed["scores"] = _score_error(cells[..., :BODY].permute(0, 3, 1, 2), targets, on_device)
    return errors | {name: error / len(frames) for name, error in summed.items()}


def _score_error(logits: torch.Tensor, targets: CellTargets, on_device: Any) -> torch.Tensor:
    """The quality focal loss (Li et al., 2020)."""
    logits, scores = logits.float().contiguous(), on_device(targets.scores)
    weights = on_device(targets.score_weights * _FAMILY_WEIGHTS[:, None, None])
    errors = functional.binary_cross_entropy_with_logits(logits, scores, reduction="none")
    return (errors * (logits.sigmoid() - scores).square() * weights).sum()


def _thing_errors(
    own: torch.Tensor, targets: CellTargets, held: np.ndarray, on_device: Any
) -> Errors:
    """`own` are the taught cells' channels."""
    kinds, details = targets.things[:, [KIND, DETAIL]].astype(np.int64).T
    family = FAMILY_OF_KIND[kinds]
    weights = targets.weights * _FAMILY_WEIGHTS[family]
    is_face = on_device(family >= outputs.DOORS)[:, None]
    measures = torch.where(is_face, own[:, FACE:ENEMY_KIND], own[:, BODY:FACE])
    misses = (measures - on_device(targets.measures)).abs() @ on_device(_MEASURE_WEIGHTS)

    def choice(first: int, last: int, truth: np.ndarray) -> torch.Tensor:
        classes = on_device(truth.clip(max=last - first - 1))
        return functional.cross_entropy(own[:, first:last], classes, reduction="none")

    # A door's label has only the keys that the player lacks, so the others are left untaught.
    is_known = (family == outputs.DOORS)[:, None] & (held[targets.places[0]] == 0)
    keys = details[:, None] >> np.arange(outputs.KEYS) & 1
    flags = functional.binary_cross_entropy_with_logits(
        own[:, outputs.LOCK_KEYS : outputs.DEPTH],
        on_device(np.column_stack([keys, kinds == layout.LEVER]).astype(np.float32)),
        on_device(np.column_stack([is_known, family == outputs.SWITCHES]) * _FLAG_WEIGHTS),
        reduction="none",
    )
    enemies = choice(ENEMY_KIND, outputs.ITEM_KIND, details) * on_device(family == outputs.ENEMIES)
    items = choice(outputs.ITEM_KIND, outputs.LOCK_KEYS, PLACE_IN_FAMILY[kinds])
    # A key is rare, and a quest ends without it.
    items = items * on_device((family == outputs.ITEMS) * (2 + 2 * (kinds == layout.KEY)))
    return {
        "measures": misses @ on_device(weights),
        "kinds": (0.3 * enemies + items + flags.sum(1)) @ on_device(weights),
    }


def _ray_errors(
    network: VisionNetwork,
    rays: torch.Tensor,
    free: torch.Tensor,
    hazard: torch.Tensor,
    gates: torch.Tensor,
) -> Errors:
    bins, (has_hazard, nearness, is_gate) = rays[:, :BINS], rays[:, BINS:].unbind(1)
    middles = FIRST_BIN + BIN_WIDTH * (torch.arange(BINS, device=rays.device) + 0.5)
    apart = (middles[:, None] - (free - network.stretch)[:, None]) / _BIN_DEVIATION
    floors = logistic(has_hazard, hazard > 0) + 2 * logistic(is_gate, gates)
    return {
        "rays": functional.cross_entropy(bins, (-apart.square() / 2).softmax(1)),
        "floors": floors + 2 * ((nearness / 4 - hazard).abs() * (hazard > 0)).mean(),
        "ray_error": (2 ** (7 * (network.lengths(bins.detach()) - free)) - 1).abs().mean(),
    }


def _pools(config: VisionConfig, split: Split) -> list[tuple[float, Split, np.ndarray]]:
    """Each rare kind's share of a batch, and its frames."""

    def showing(kind: int, among: Split) -> np.ndarray:
        return np.flatnonzero([kind in own[:, KIND] for own in among.things])

    def meeting(name: str, among: Split) -> np.ndarray:
        return np.flatnonzero(field(among.vectors(np.arange(len(among))), name).any(1))

    pools = [(_HAZARD_SHARE, split, meeting("hazard_rays", split))]
    if not config.rare_data:
        return pools + [(part, split, showing(kind, split)) for kind, part in _RARE_SHARES.items()]
    rare = _labelled(config.rare_data, "train")
    return [
        *pools,
        *((share, rare, showing(kind, rare)) for kind, share in _MORE_SHARES.items()),
        (_GATE_SHARE, rare, meeting("gates", rare)),
        (_ANY_SHARE, rare, np.arange(len(rare))),
        (_RARE_SHARES[layout.PROJECTILE], split, showing(layout.PROJECTILE, split)),
    ]


def _losses(config: VisionConfig, split: Split) -> Losses:
    pools = _pools(config, split)
    borders = np.cumsum([share for share, *_ in pools])

    def losses(network: VisionNetwork, indices: np.ndarray, progress: float) -> Errors:
        rng, count = np.random.default_rng(round(progress * 2**32)), len(indices)
        draws, sources = borders.searchsorted(rng.random(count)), np.full(count, split, object)
        for place, (_, source, frames) in enumerate(pools):
            if len(frames):
                indices = np.where(draws == place, rng.choice(frames, count), indices)
                sources[draws == place] = source
        picks = [(source, indices[sources == source]) for source in dict.fromkeys(sources)]
        errors = _errors(network, picks, config.precision, rng)
        return {name: weight * errors[name] for name, weight in _WEIGHTS.items()}

    return losses


def _score(network: VisionNetwork, split: Split, indices: np.ndarray) -> dict[str, float]:
    batches = np.array_split(indices, -(-len(indices) // VALIDATION_BATCH))
    errors = [_errors(network, [(split, one)], "float32") for one in batches]
    scores = {name: float(np.mean([e[name].item() for e in errors])) for name in errors[0]}
    return scores | {"merit": -sum(weight * scores[name] for name, weight in _WEIGHTS.items())}


def _labelled(folder: str, name: str) -> Split:
    if not (split := Split(Path(folder), name)).has_things:
        raise InputError(f"{folder} is of version 1, and lacks labels; collect it again")
    return split


def _network(config: VisionConfig) -> VisionNetwork:
    _labelled(config.data, "validation")
    return VisionNetwork()


def _load(network: torch.nn.Module, source: Path, algorithm: str) -> None:
    """From a run or a checkpoint, or from the shipped one by the name `vision`."""
    is_shipped = source == Path(ALGORITHM) and not source.exists()
    load_weights(network, WEIGHTS / "vision.safetensors" if is_shipped else source, algorithm)


train = functools.partial(fit, Subject(ALGORITHM, VisionConfig, _network, _losses, _score, _load))


def export(source: Path, out: Path) -> None:
    network = VisionNetwork()
    load_weights(network, source, ALGORITHM)
    frames = {"frames": (torch.zeros(2, HEIGHT, WIDTH, 3, dtype=torch.uint8), "batch")}
    metadata = {"format": outputs.FORMAT, "version": outputs.VERSION}
    write_atomically(out, onnx_bytes(network.eval(), frames, Outputs._fields, metadata))
