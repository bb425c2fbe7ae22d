"""Random cuts of real pictures, which no parameter was chosen on."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from retrieval.imaging import Picture, read_picture
from retrieval.texture.arrays import Bytes


@cache
def sources(data: Path) -> list[Bytes]:
    patterns = ("vistex/*.png", "aerial/images/*/*", "labelled/ucmerced/*/*", "labelled/wang/*/*")
    paths = [path for pattern in patterns for path in sorted(data.glob(pattern))]
    return [read_picture(path, side=512).pixels for path in paths]


def cut(source: Bytes, size: tuple[int, int], random: np.random.Generator) -> Picture:
    """Turned, tinted, and from half to all of the source's width."""
    height, width = source.shape[:2]
    centre = random.uniform(0.3, 0.7, 2) * (width, height)
    zoom = min(size) / min(width, height) * random.uniform(1, 2)
    matrix = cv2.getRotationMatrix2D(tuple(centre), random.uniform(0, 360), zoom)
    matrix[:, 2] += np.array(size) / 2 - centre
    tinted = cv2.multiply(source, (*random.uniform(0.8, 1.15, 3), 1))
    return Picture(cv2.warpAffine(tinted, matrix, size, borderMode=cv2.BORDER_REFLECT))


def jpegs(data: Path, count: int, seed: int, size: tuple[int, int] = (256, 256)) -> Iterator[bytes]:
    random, pool = np.random.default_rng(seed), sources(data)
    grain = random.integers(
        0, 12, (*size[::-1], 3), np.uint8
    )  # An enlargement alone packs too well.
    for _ in range(count):
        pixels = cut(pool[random.integers(len(pool))], size, random).pixels
        yield Picture(cv2.add(pixels, grain)).to_jpeg(88)


def folder_of(folder: Path, files: Iterator[bytes]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(files):
        (folder / f"{number}.jpg").write_bytes(content)
    return folder
