"""The depth model: depth, and what else the awareness vector needs beyond a detector's boxes."""

import torch
from torch import nn
from torch.nn import functional

from doom_hrl_envs.signals.layout import RAYS
from doom_hrl_envs.wrappers.perception.depth_model import Estimates
from doom_hrl_envs.wrappers.perception.detections import BOTTOM, CLASSES, KIND, LEFT, RIGHT, TOP
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, MARGIN, WIDTH
from doom_hrl_envs.wrappers.perception.odometry import CLUES

# The finest features have one cell per 8 x 8 pixels.
_CELL, _ROWS, _COLUMNS = 8, 16, 20
_FINE, _MIDDLE, _COARSE = 32, 64, 96
# Each quarter of the view has six rays, and two columns of hazard with a logit and a nearness each.
_QUARTER = (RAYS // 4, 2, 2)
_BOX_MEASURES = 11
_USUAL_LOG_DISTANCE, _USUAL_RAY = 5.0, 0.45


def _layer(
    before: int,
    after: int,
    size: int | tuple[int, int] = 3,
    stride: int = 1,
    padding: int | tuple[int, int] = 1,
) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _doubled(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class DepthNetwork(nn.Module):
    """A small U-Net. Layers that see one frame as a whole are convolutions too, as ONNX Runtime's
    dense layers would round a lone frame differently from one in a batch."""

    def __init__(self) -> None:
        super().__init__()
        self.to_fine = nn.Sequential(_layer(3, _FINE, 4, 4, 0), _layer(_FINE, _FINE, stride=2))
        # A floor's depth follows from its row, which a convolution cannot tell.
        self.places = nn.Parameter(torch.zeros(_FINE * _ROWS * _COLUMNS))
        self.fine = _layer(_FINE, _FINE)
        self.to_middle, self.middle = _layer(_FINE, _MIDDLE, stride=2), _layer(_MIDDLE, _MIDDLE)
        self.to_coarse = _layer(_MIDDLE, _COARSE, stride=2)
        self.coarse = nn.Sequential(_layer(_COARSE, _COARSE), _layer(_COARSE, _COARSE))
        self.from_coarse, self.middle_again = (
            nn.Conv2d(_COARSE, _MIDDLE, 1),
            _layer(_MIDDLE, _MIDDLE),
        )
        self.from_middle, self.fine_again = nn.Conv2d(_MIDDLE, _FINE, 1), _layer(_FINE, _FINE)
        self.depth = nn.Conv2d(_FINE, 4, 1)
        self.columns = nn.Sequential(
            _layer(_FINE, _COARSE, (_ROWS, 1), padding=0),
            _layer(_COARSE, _MIDDLE, (1, 3), padding=(0, 1)),
        )
        self.quarters = nn.Conv2d(_MIDDLE, sum(_QUARTER), (1, 7), (1, 5), (0, 1))
        self.ray_bias = nn.Parameter(torch.full((RAYS,), _USUAL_RAY))
        self.summary = _layer(_COARSE, _MIDDLE, (4, 5), padding=0)
        self.dash = _dense(_MIDDLE + RAYS + 20, 1)
        self.motion = _dense(_MIDDLE + RAYS + CLUES, 2)
        self.ranger = Ranger()
        nn.init.zeros_(self.quarters.weight)

    def forward(self, images: torch.Tensor, clues: torch.Tensor) -> Estimates:
        fine = self.to_fine(images.sqrt()) + self.places.view(_FINE, _ROWS, _COLUMNS)
        fine = fine + self.fine(fine)
        middle = self.to_middle(fine)
        middle = middle + self.middle(middle)
        coarse = self.to_coarse(middle)
        coarse = coarse + self.coarse(coarse)
        middle = self.middle_again(middle + _doubled(self.from_coarse(coarse)))
        fine = fine + _doubled(self.from_middle(middle))
        fine = self.fine_again(fine)

        depth = functional.pixel_shuffle(self.depth(fine), 2)[:, :, 1:-1]
        quarters = self.quarters(self.columns(fine))[:, :, 0].transpose(1, 2)
        rays, hazard_logits, hazard = (part.flatten(1) for part in quarters.split(_QUARTER, 2))
        free = rays / 4 + self.ray_bias
        seen = torch.cat([self.summary(coarse).flatten(1), 4 * (free.detach() - _USUAL_RAY)], 1)
        outline = functional.avg_pool2d(depth.detach(), (6, 8), (8, 8)).flatten(1)
        blocked = self.dash(torch.cat([seen, outline], 1)[..., None, None])
        slowed = self.motion(torch.cat([seen, 2 * clues], 1)[..., None, None]).flatten(1)
        return Estimates(
            log_depth=depth[:, 0] + _USUAL_LOG_DISTANCE,
            free=free,
            hazard_logits=hazard_logits,
            hazard=hazard / 4,
            moved=clues[:, :2] + slowed / 2,
            blocked_logits=blocked.flatten(),
            cells=fine.flatten(2).transpose(1, 2),
        )


class Ranger(nn.Sequential):
    """A thing's distance, from its size and place, and from the features behind it."""

    def __init__(self) -> None:
        super().__init__(
            nn.Linear(_FINE + len(CLASSES) + _BOX_MEASURES, _MIDDLE),
            nn.ReLU(),
            nn.Linear(_MIDDLE, _MIDDLE),
            nn.ReLU(),
            nn.Linear(_MIDDLE, 1),
        )

    def forward(  # type: ignore[override]
        self, cells: torch.Tensor, boxes: torch.Tensor, owners: torch.Tensor
    ) -> torch.Tensor:
        """`boxes` begin with a detection's columns, and `owners` gives each one's frame."""
        first, last = boxes[:, LEFT : TOP + 1], boxes[:, RIGHT : BOTTOM + 1]
        centre, size = (first + last) / 2, boxes.new_tensor([WIDTH, HEIGHT])
        cell = ((centre + boxes.new_tensor([0, MARGIN])) / _CELL).floor()
        cell = (cell * boxes.new_tensor([1, _COLUMNS])).sum(1).long()
        behind = cells.reshape(-1, _FINE)[owners * (_ROWS * _COLUMNS) + cell]
        kinds = boxes[:, KIND : KIND + 1] == torch.arange(len(CLASSES), device=boxes.device)
        # A distance's logarithm is linear in those of a size, and of an offset from the horizon.
        spans = torch.cat([last - first, first - size / 2, last - size / 2], 1)
        edges = 2 * spans[:, 2:] / size.repeat(2)
        slope = 2 * centre[:, :1] / WIDTH - 1
        measures = [(spans.abs() + 1).log() - 2.5, edges, slope.square(), kinds.float(), behind]
        return (super().forward(torch.cat(measures, 1))[:, 0] + _USUAL_LOG_DISTANCE).exp()


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, _MIDDLE, 1),
        nn.ReLU(),
        nn.Conv2d(_MIDDLE, _MIDDLE, 1),
        nn.ReLU(),
        nn.Conv2d(_MIDDLE, outputs, 1),
    )
