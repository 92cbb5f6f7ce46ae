"""The vision network: one backbone for things, depth and rays."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from doom_hrl_envs.signals.layout import RAY_SLOPES, RAYS
from doom_hrl_envs.wrappers.perception.outputs import BODY, CELL, CHANNELS, COLUMNS, ROWS, Outputs

# A ray's length is a distribution, as one that grazes a corner is either short or long. Its bins
# divide the distance ahead, on the scale of `free`, which a slanting ray's stretch then adds to.
BINS, FIRST_BIN, BIN_WIDTH = 56, -0.1, 0.02
STRETCH = np.log2(np.hypot(1, RAY_SLOPES)).astype(np.float32) / 7
# A bin weighs 1 / sqrt(length). The plain median has the least error of the logarithm, and
# 1 / length the least relative error; halfway, the validation maps give nearly the best of both.
_LEANING = -0.5 * np.log(2**7) * BIN_WIDTH * np.arange(BINS)[:, None]
_FINE, _MIDDLE, _COARSE, _HEAD = 32, 64, 128, 48
# Five columns of cells hold three rays.
_COLUMNS_A_GROUP, _RAYS_A_GROUP = 5, 3
_RARE_LOGIT = -4.0
Size = int | tuple[int, int]


def _layer(
    before: int, after: int, size: Size = 3, stride: Size = 1, padding: Size = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class _Residual(nn.Sequential):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


def _block(width: int, layers: int) -> _Residual:
    return _Residual(*(_layer(width, width) for _ in range(layers)))


def _linear_block(width: int, hidden: int, size: int) -> _Residual:
    """With no ReLU at its end, it can start as the identity and still get a gradient."""
    last = _layer(hidden, width, size, padding=size // 2)[:-1]
    nn.init.zeros_(last.get_parameter("1.weight"))
    return _Residual(_layer(width, hidden, size, padding=size // 2), last)


def _added(fine: torch.Tensor, coarse: torch.Tensor) -> torch.Tensor:
    return fine + functional.interpolate(coarse, size=fine.shape[2:])


class VisionNetwork(nn.Module):
    """A U-Net on uint8 frames [N, 120, 160, 3], with a head that reads it column by column."""

    stretch: torch.Tensor
    leaning: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.to_fine = nn.Sequential(_layer(3 * CELL**2, _HEAD, 1, padding=0), _layer(_HEAD, _FINE))
        self.fine = _linear_block(_FINE, _FINE, 3)
        self.to_middle = _layer(_FINE, _MIDDLE, stride=2)
        # A floor's depth follows from its row, which a convolution cannot tell.
        self.fine_rows = nn.Parameter(torch.zeros(_FINE * ROWS))
        self.middle_rows = nn.Parameter(torch.zeros(_MIDDLE * ROWS // 2))
        self.middle = _block(_MIDDLE, 2)
        self.coarse = nn.Sequential(_layer(_MIDDLE, _COARSE, stride=2), _block(_COARSE, 2))
        self.widest = nn.Sequential(_layer(_COARSE, _COARSE, stride=2), _block(_COARSE, 2))
        self.coarse_again = _block(_COARSE, 1)
        self.from_coarse, self.middle_again = nn.Conv2d(_COARSE, _MIDDLE, 1), _block(_MIDDLE, 1)
        self.from_middle, self.fine_again = nn.Conv2d(_MIDDLE, _FINE, 1), _layer(_FINE, _HEAD)
        self.head = _linear_block(_HEAD, 2 * _HEAD, 1)
        self.cells = nn.Conv2d(_HEAD, CHANNELS, 1)
        self.columns = _layer(_HEAD * ROWS, _COARSE, 1, padding=0)
        self.across = _Residual(_layer(_COARSE, _COARSE, (1, 3), padding=(0, 1)))
        self.to_rays = _layer(
            _COARSE, _RAYS_A_GROUP * _COARSE, (1, 7), (1, _COLUMNS_A_GROUP), (0, 1)
        )
        self.along = _Residual(*(_layer(_COARSE, _COARSE, (1, 3), 1, (0, 1)) for _ in range(2)))
        self.rays = nn.Conv2d(_COARSE, BINS + 3, 1)
        self.whole = nn.Conv2d(_COARSE, 2, (1, RAYS))
        self.register_buffer("stretch", torch.from_numpy(STRETCH), persistent=False)
        self.register_buffer("leaning", torch.from_numpy(_LEANING).float(), persistent=False)
        with torch.no_grad():
            for head in (self.cells, self.rays, self.whole):
                head.weight *= 0.1
            self.cells.bias[:BODY] = _RARE_LOGIT  # type: ignore[index]

    def raw(self, frames: torch.Tensor) -> Outputs:
        """With the logits of a ray's bins in place of its length."""
        patches = frames.reshape(-1, ROWS, CELL, COLUMNS, 3 * CELL).transpose(2, 3).flatten(3)
        # Most frames are dark, and the root spreads their few levels out.
        fine = self.to_fine((patches.float().sqrt() / 4 - 1.75).permute(0, 3, 1, 2))
        fine = self.fine(fine + self.fine_rows.view(_FINE, -1, 1).to(fine.dtype))
        middle = self.to_middle(fine)
        middle = self.middle(middle + self.middle_rows.view(_MIDDLE, -1, 1).to(fine.dtype))
        coarse = self.coarse(middle)
        coarse = self.coarse_again(_added(coarse, self.widest(coarse)))
        middle = self.middle_again(_added(middle, self.from_coarse(coarse)))
        fine = self.fine_again(_added(fine, self.from_middle(middle)))
        columns = fine.permute(0, 3, 2, 1).reshape(-1, 1, COLUMNS, ROWS * _HEAD).permute(0, 3, 1, 2)
        groups = self.to_rays(self.across(self.columns(columns)))
        rays = self.along(
            groups.permute(0, 2, 3, 1).reshape(-1, 1, RAYS, _COARSE).permute(0, 3, 1, 2)
        )
        cells = self.cells(self.head(fine))
        return Outputs(cells, self.rays(rays)[:, :, 0], self.whole(rays).flatten(1))

    def lengths(self, logits: torch.Tensor) -> torch.Tensor:
        """The weighted median of each ray's distribution, as its entry of `free`."""
        chances = (logits.float() + self.leaning).softmax(1)
        below = ((0.5 - chances.cumsum(1) + chances) / (chances + 1e-9)).clamp(0, 1).sum(1)
        return (FIRST_BIN + BIN_WIDTH * below + self.stretch).clamp(0, 1)

    def forward(self, frames: torch.Tensor) -> Outputs:
        cells, rays, whole = self.raw(frames)
        has_hazard, nearness, is_gate = rays[:, BINS:].unbind(1)
        parts = [self.lengths(rays[:, :BINS]), has_hazard, nearness / 4, is_gate]
        return Outputs(cells, torch.stack(parts, 1), whole)
