"""Seeded batches of pictures and their target maps."""

from collections.abc import Mapping, Sequence

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib.segmentation.auto.network import planes
from training.canvas import COLUMNS, SIDE, Random, disc
from training.lenses import photograph, surround
from training.looks import restyle
from training.poses import pose
from training.scenes import round_things, scene
from training.sources import SYNTHETIC, Source

SIZE = 24
SHARES = {
    "casia-interval": 0.28, "mmu": 0.21, "ubiris-grey": 0.19, "upol": 0.06, "ubiris2": 0.13,
    SYNTHETIC: 0.13,
}  # fmt: skip
_WITHOUT_AN_EYE = 0.07
_UNALTERED = 0.12


class Batches:
    """`count` batches, of which each depends only on the seed and its own number."""

    def __init__(self, sources: Mapping[str, Sequence[Source]], count: int, seed: int) -> None:
        self.sources, self.count, self.seed = list(sources.values()), count, seed
        shares = np.array([SHARES[camera] for camera in sources])
        self.shares = shares / shares.sum()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> tuple[Image, Floats, Floats]:
        """Inputs (SIZE, 2, 128, 128), targets (SIZE, 3, 64, 64), and the trust in each mask."""
        rng = np.random.default_rng([self.seed, number])
        inputs, targets, trusts = [], [], []
        for _ in range(SIZE):
            image, maps, trust = self._example(rng)
            mirror = rng.choice([1, -1])
            inputs.append(planes(image[:, ::mirror]))
            maps = maps[:, ::2] + maps[:, 1::2]
            targets.append((maps[..., ::2] + maps[..., 1::2])[..., ::mirror] / 4)
            trusts.append(trust)
        return np.array(inputs), np.array(targets, np.float32), np.array(trusts, np.float32)

    def _example(self, rng: Random) -> tuple[Image, Floats, float]:
        nothing = np.zeros((3, SIDE, SIDE), np.float32)
        if rng.random() < _WITHOUT_AN_EYE:
            pixels = scene(rng) if rng.random() < 0.5 else round_things(rng)
            frame = np.rot90(rng.uniform(80, 220) > COLUMNS, rng.integers(4))
            return photograph(pixels, frame, rng), nothing, 0.3
        camera = self.sources[rng.choice(len(self.sources), p=self.shares)]
        source = camera[rng.integers(len(camera))]
        shot = pose(source, rng)
        if rng.random() < _UNALTERED:
            image = (shot.pixels * shot.in_frame + 0.5).astype(np.uint8)
        else:
            restyle(shot, rng)
            surround(shot, rng)
            image = photograph(shot.pixels, shot.in_frame, rng)
        if not shot.is_open:
            return image, nothing, 1.0
        maps = np.array([disc(shot.pupil, 1.5), disc(shot.limbus, 2), shot.usable])
        return image, maps, source.mask_trust
