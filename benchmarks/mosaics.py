"""Mosaics of textures whose seams miss the window grid, and turned crops to find in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from retrieval.imaging import Box

ACROSS = 4


@dataclass(frozen=True)
class Mosaic:
    image: Image.Image
    cells: list[tuple[Box, int]]
    """Each cell, with the number of the texture in it."""

    def texture_at(self, box: Sequence[int]) -> int:
        x, y = box[0] + box[2] / 2, box[1] + box[3] / 2
        return next(n for c, n in self.cells if 0 <= x - c.x < c.width and 0 <= y - c.y < c.height)


def mosaics(textures: Sequence[Image.Image], random: np.random.Generator) -> Iterator[Mosaic]:
    """Each texture appears once. Those that fill no whole mosaic are left out."""
    order = random.permutation(len(textures)).tolist()
    while len(order) >= ACROSS**2:
        xs, ys = (np.cumsum([0, *random.integers(455, 505, ACROSS)]).tolist() for _ in "xy")
        mosaic = Mosaic(Image.new("RGB", (xs[-1], ys[-1])), [])
        for row, column in np.ndindex(ACROSS, ACROSS):
            cell = Box(xs[column], ys[row], xs[column + 1] - xs[column], ys[row + 1] - ys[row])
            mosaic.cells.append((cell, order.pop()))
            mosaic.image.paste(textures[mosaic.cells[-1][1]].crop((0, 0, *cell[2:])), cell[:2])
        yield mosaic


def turned_crop(texture: Image.Image, side: int, random: np.random.Generator) -> Image.Image:
    """A square at any angle, from anywhere in the texture where it fits."""
    reach = side / 2**0.5 + 2
    x, y = (round(random.uniform(reach, length - reach)) for length in texture.size)
    turned = texture.rotate(random.uniform(0, 360), Image.Resampling.BICUBIC, center=(x, y))
    return turned.crop((x - side // 2, y - side // 2, x - side // 2 + side, y - side // 2 + side))
