"""The network: a U-Net made only of steps that whole-number arithmetic does exactly."""

from itertools import pairwise

import torch
from torch import Tensor, nn

WIDTHS = (16, 32, 48, 64, 96)
"""Channels at a half, a quarter, and so on, of the input's size."""
INPUT_SCALE = 1 / 64


class Layer(nn.Sequential):
    def __init__(self, before: int, after: int, kernel: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(before, after, kernel, stride, (kernel - 1) // 2, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """From (N, 2, H, W) levels to (N, 3, H / 2, W / 2) log odds: pupil, limbus and usable iris."""

    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        first = nn.Sequential(Layer(2, WIDTHS[0], 4, 2), Layer(WIDTHS[0], WIDTHS[0]))
        self.down = nn.ModuleList(
            [first, *(nn.Sequential(Layer(a, b, stride=2), Layer(b, b)) for a, b in pairs)]
        )
        self.narrow = nn.ModuleList(Layer(b, a, 1) for a, b in reversed(pairs))
        # Hidden parts of the discs are completed at the coarse levels, where depth costs little.
        self.up = nn.ModuleList(
            nn.Sequential(*(Layer(a, a) for _ in range(2 if a > 32 else 1)))
            for a, _ in reversed(pairs)
        )
        self.head = nn.Conv2d(WIDTHS[0], 3, 3, padding=1)
        nn.init.constant_(self.head.bias, -2)

    def forward(self, levels: Tensor) -> Tensor:
        features = (levels * INPUT_SCALE).contiguous(memory_format=torch.channels_last)
        skips = []
        for block in self.down:
            features = block(features)
            skips.append(features)
        for narrow, block, skip in zip(self.narrow, self.up, reversed(skips[:-1]), strict=True):
            features = block(nn.functional.interpolate(narrow(features), scale_factor=2) + skip)
        return self.head(features)
