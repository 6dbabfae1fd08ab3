"""Train the segmenter and write its weights.

python -m training.train [--steps N] [--leave-out CAMERA] [--out FILE]
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.data import DataLoader

from irislib.segmentation.auto.network import WEIGHTS
from training.batches import SHARES, Batches
from training.cameras import TRAINED_ON
from training.export import export
from training.muon import Muon
from training.sources import load_sources
from training.unet import UNet

STEPS = 24_000
SEED = 0
_WARM_UP, _ECHO_DELAY, _REPORTS = 100, 100, 20


def train(batches: Batches) -> UNet:
    """One core trains, while another makes the batches."""
    torch.manual_seed(SEED)
    network = UNet().to(memory_format=torch.channels_last)
    kernels = [p for p in network.parameters() if p.ndim == 4 and p is not network.head.weight]
    others = [p for p in network.parameters() if p.ndim == 1 or p is network.head.weight]
    optimisers = [
        Muon(kernels, lr=0.012, weight_decay=0.02),
        torch.optim.AdamW(others, lr=0.005, betas=(0.9, 0.98), weight_decay=0.001, fused=True),
    ]

    steps = 2 * len(batches)

    def pace(step: int) -> float:
        return min((step + 1) / _WARM_UP, 1, (1 - step / steps) / 0.8)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, pace) for optimiser in optimisers]
    start, losses = time.monotonic(), []
    for step, (inputs, targets, trusts) in enumerate(_each_twice(batches), 1):
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(inputs)
        parts = _losses(logits.float().contiguous(), targets, trusts)
        parts.sum().backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        losses.append(parts.detach())
        if step % max(steps // _REPORTS, 1) == 0:
            means = torch.stack(losses).mean(dim=0).numpy().round(4)
            print(f"step {step}, {time.monotonic() - start:.0f} s: losses {means}", flush=True)
            losses.clear()
    return network.eval()


def _each_twice(batches: Batches) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Each batch, and later its mirror image, which costs nothing to make."""
    mirrored: deque[tuple[Tensor, Tensor, Tensor]] = deque()
    for inputs, targets, trusts in DataLoader(batches, None, num_workers=1, prefetch_factor=8):
        yield inputs, targets, trusts
        mirrored.append((inputs.flip(3), targets.flip(3), trusts.clone()))
        if len(mirrored) > _ECHO_DELAY:
            yield mirrored.popleft()
    yield from mirrored


def _losses(logits: Tensor, targets: Tensor, trusts: Tensor) -> Tensor:
    """Cross-entropy for each of the three maps, per pixel of outline, so that small eyes count."""
    entropy = binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(dim=(2, 3))
    radii = (targets[:, 1].sum(dim=(1, 2)) / torch.pi).sqrt()
    outlines = 2 * torch.pi * torch.where(radii > 1, radii + 3, 15)
    weights = torch.stack([torch.full_like(trusts, 1.5), torch.ones_like(trusts), trusts], dim=1)
    return (entropy * weights / outlines[:, None]).mean(dim=0)


def build(out: Path, steps: int, leave_out: str | None = None) -> None:
    """Train on every camera but `leave_out`, and write the weights."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        sources = {camera: load_sources(camera) for camera in SHARES if camera != leave_out}
        network = train(Batches(sources, steps // 2, SEED))
        out.write_bytes(export(network, Batches(sources, 16, SEED + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--leave-out", choices=TRAINED_ON)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    build(options.out, options.steps, options.leave_out)


if __name__ == "__main__":
    main()
