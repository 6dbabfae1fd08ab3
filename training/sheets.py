"""Contact sheets of outlines. They show real eyes, so keep them out of the repository."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from irislib import Eye
from irislib._support.arrays import Image
from irislib.images import red_channel

_TILE, _COLUMNS, _ROWS = 150, 10, 6


def write_sheets(tiles: Iterable[tuple[str, Image, Eye | None]], stem: Path) -> None:
    """Write stem-0.png and so on, from (caption, image, eye)."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    drawn = [_tile(*tile) for tile in tiles]
    for page, first in enumerate(range(0, len(drawn), _COLUMNS * _ROWS)):
        sheet = PIL.Image.new("RGB", (_COLUMNS * _TILE, _ROWS * _TILE))
        for place, tile in enumerate(drawn[first : first + _COLUMNS * _ROWS]):
            sheet.paste(tile, (place % _COLUMNS * _TILE, place // _COLUMNS * _TILE))
        sheet.save(f"{stem}-{page}.png")


def _tile(caption: str, image: Image, eye: Eye | None) -> PIL.Image.Image:
    height, width = image.shape[:2]
    x, y, reach = eye.limbus if eye else (width / 2, height / 2, width / 2.7)
    left, top, side = int(x - 1.35 * reach), int(y - 1.35 * reach), int(2.7 * reach)
    lifted = np.stack([(255 * (red_channel(image) / 255) ** 0.6).astype(np.uint8)] * 3, axis=2)
    if eye and eye.mask.size:
        lifted[eye.mask, 2] //= 2
    tile = PIL.Image.fromarray(lifted).crop((left, top, left + side, top + side))
    tile = tile.resize((_TILE, _TILE))
    pen = PIL.ImageDraw.Draw(tile)
    turn = np.exp(2j * np.pi * np.arange(48) / 48)
    for ellipse in eye.outlines if eye else ():
        outline = (ellipse.at(turn) + complex(0.5 - left, 0.5 - top)) * _TILE / side
        pen.point(outline.view(np.float64).tolist(), "red")
    pen.text((2, 0), caption, "cyan")
    return tile
