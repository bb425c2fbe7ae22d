"""Grain direction under uneven light, on drawn grains and on VisTex textures."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from skimage.segmentation import find_boundaries

from benchmarks.report import data_folder, table
from retrieval.imaging import Picture
from retrieval.texture.arrays import Floats
from retrieval.texture.grain import turn_between

SAMPLES = 200
TURNS = 6
LIGHT = 0.3
"""The share by which the light falls across a picture."""


def grains(random: np.random.Generator, aspect: float, angle: float) -> Floats:
    """Voronoi cells, stretched along an angle: shaded, or etched at their boundaries, or both."""
    side, across = int(random.choice([128, 256, 384, 512])), random.uniform(8, 30)
    y, x = (np.indices((side, side)) / side - 0.5) * across
    cos, sin, stretch = np.cos(np.radians(angle)), np.sin(np.radians(angle)), aspect**0.5
    places = np.dstack([(x * cos - y * sin) / stretch, (x * sin + y * cos) * stretch])
    reach = across * stretch
    seeds = random.uniform(-reach, reach, (int(4 * reach**2), 2))
    cells = KDTree(seeds).query(places)[1]
    is_etched, is_shaded = [(True, False), (False, True), (True, True)][random.integers(3)]
    levels = random.uniform(70 if is_shaded else 200, 210, len(seeds))[cells]
    if is_etched:
        levels[find_boundaries(cells)] = 50
    return levels + random.normal(0, random.uniform(0, 8), levels.shape)


def lit(levels: Floats, random: np.random.Generator) -> Picture:
    """Under light that falls in some direction."""
    y, x = np.indices(levels.shape)
    ramp = x * np.cos(angle := random.uniform(0, 2 * np.pi)) + y * np.sin(angle)
    light = 1 - LIGHT * (ramp - ramp.min()) / np.ptp(ramp)
    picture = Picture(np.dstack([(levels * light).clip(0, 255).round().astype(np.uint8)] * 3))
    return picture.scaled(min(1, 256 / len(levels)))


def turned(texture: Image.Image, angle: float, side: int) -> Floats:
    start, end = (texture.width - side) // 2, (texture.width + side) // 2
    centre = texture.rotate(angle, Image.Resampling.BICUBIC).crop((start, start, end, end))
    return np.asarray(centre, np.float32)


def is_near(found: float | None, wanted: float) -> bool:
    return found is not None and abs((found - wanted + 90) % 180 - 90) <= 5


def drawn(random: np.random.Generator) -> Iterator[list[object]]:
    right = []
    for angle in random.uniform(0, 180, SAMPLES):
        picture = lit(grains(random, random.uniform(2, 5), angle), random)
        right.append(is_near(picture.measures.orientation, angle))
    yield ["Grains 2 to 5 times as long as wide: within 5°", SAMPLES, 100 * np.mean(right)]
    equiaxed = [lit(grains(random, 1, 0), random).measures for _ in range(SAMPLES)]
    high = [one.directionality >= 0.5 for one in equiaxed]
    yield ["Equiaxed grains: directionality of 0.5 or more", SAMPLES, 100 * np.mean(high)]
    given = [one.orientation is not None for one in equiaxed]
    yield ["Equiaxed grains: given a direction", SAMPLES, 100 * np.mean(given)]


def real(textures: list[Image.Image], random: np.random.Generator) -> Iterator[list[object]]:
    follows, lines_up = [], []
    for texture in textures:
        for side in (128, 352):
            first = lit(turned(texture, 0, side), random).grain
            if first.orientation is None:
                continue
            for angle in random.uniform(0, 180, TURNS):
                second = lit(turned(texture, angle, side), random).grain
                follows.append(is_near(second.orientation, first.orientation + angle))
                lines_up.append(is_near(turn_between(first, second), angle))
    yield ["Textures with a direction: follows a turn", len(follows), 100 * np.mean(follows)]
    yield ["The same: Line up is within 5°", len(lines_up), 100 * np.mean(lines_up)]


if __name__ == "__main__":
    paths = sorted((data_folder(__doc__) / "vistex").glob("*.png"))
    generator = np.random.default_rng(1)
    rows = [*drawn(generator), *real([Image.open(path).convert("L") for path in paths], generator)]
    table("With light that falls by 30% across the picture", ["", "Pictures", "%"], rows)
