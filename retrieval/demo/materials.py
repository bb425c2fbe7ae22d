"""Twelve surfaces, each cut at twelve angles."""

from collections.abc import Iterator

import cv2
import numpy as np

from retrieval.demo.paint import Canvas, borders, colour, lit, to_jpeg
from retrieval.texture.arrays import Floats

_SHEET, _CUT, _CUTS = 560, 256, 12


def oak(c: Canvas) -> Floats:
    rings = (c.y / 19 + 0.55 * c.noise(330, 70, 2)) % 1
    grain = 0.3 + 0.4 * rings + 0.1 * c.noise(40, 1.5) + 0.06 * c.noise(300, 30)
    return colour(grain, "#e6c48f", "#bd8a4d", "#6f4420")


def walnut(c: Canvas) -> Floats:
    grain = 0.5 + 0.17 * c.noise(420, 16, 4) + 0.08 * c.noise(14, 1)
    return colour(grain, "#24140c", "#5c3a24", "#9a6c45")


def marble(c: Canvas) -> Floats:
    veins = np.abs(np.sin(c.y / 26 + 1.3 * c.noise(150, 100, 7))) ** 0.4
    return colour(veins + 0.05 * c.noise(50, octaves=5), "#474d58", "#aab0b8", "#f1f0ec")


def granite(c: Canvas) -> Floats:
    grains = c.shades(c.cells(5)[1]) + 0.12 * c.noise(12, octaves=3)
    return colour(grains, "#1e1c1e", "#8a8182", "#c99c8b", "#d9b9aa", "#ece6e0")


def brick(c: Canvas) -> Floats:
    row, up = np.divmod(c.y + 0.4 * c.noise(6), 30)
    column, along = np.divmod(c.x + 41 * row + 0.4 * c.noise(6), 82)
    face = cv2.GaussianBlur(((up > 4) & (along > 4)).astype(np.float32), (0, 0), 0.9)
    tone = c.shades((row * 40 + column + 50).astype(np.int64)) + 0.15 * c.noise(14, octaves=4)
    bricks = colour(tone, "#7c3424", "#a84f33", "#c47652")
    return lit(bricks + (1 - face[..., None]) * (190 - bricks), 1.5 * face + 0.12 * c.noise(2))


def linen(c: Canvas) -> Floats:
    weave = np.sin(c.x * 0.62 + 0.3 * c.noise(30)) * np.sin(c.y * 0.62 + 0.3 * c.noise(30))
    threads = 0.55 + 0.16 * weave + 0.1 * c.noise(70, 3) + 0.1 * c.noise(3, 70)
    return colour(threads, "#85775f", "#cdbfa3", "#f4ecd9")


def denim(c: Canvas) -> Floats:
    twill = 0.4 + 0.2 * np.sin((c.x + 2 * c.y) * 0.3) + 0.1 * c.noise(2, 50) + 0.11 * c.noise(2)
    return colour(twill, "#101f3d", "#31548a", "#a5bddb")


def herringbone(c: Canvas) -> Floats:
    stripes = np.sin((c.y + np.abs(c.x % 64 - 32)) * 0.42 + 0.35 * c.noise(4))
    return colour(0.5 + 0.3 * np.tanh(2 * stripes) + 0.13 * c.noise(2), "#1d2b25", "#b5c2ae")


def leather(c: Canvas) -> Floats:
    creases = borders(c.cells(13)[1], 3)
    hide = colour(0.55 - 0.2 * creases + 0.07 * c.noise(90, octaves=3), "#43130f", "#b0492e")
    return lit(hide, 0.06 * c.noise(2) - 0.9 * creases)


def cobbles(c: Canvas) -> Floats:
    distances, stones = c.cells(36)
    gaps = borders(stones, 6)
    tone = colour(c.shades(stones) + 0.1 * c.noise(5, octaves=2), "#66707a", "#9a9890", "#c9bca5")
    return lit(tone * (1 - 0.72 * gaps[..., None]), -2 * gaps - distances**2 / 250)


def sand(c: Canvas) -> Floats:
    ripples = np.sin(c.y / 4.4 + 1.7 * c.noise(95, 65))
    return lit(colour(0.5 + 0.17 * c.noise(1.3), "#b8955e", "#ecd3a1"), 1.5 * ripples)


def moss(c: Canvas) -> Floats:
    tufts = c.noise(24, octaves=5)
    return lit(colour(0.5 + 0.2 * tufts, "#17280e", "#4d7224", "#a9bd55"), 0.9 * tufts)


SURFACES = (
    oak,
    denim,
    brick,
    marble,
    moss,
    linen,
    walnut,
    cobbles,
    sand,
    herringbone,
    leather,
    granite,
)


def material_files() -> Iterator[tuple[str, bytes]]:
    """JPEG files with their paths, one folder a surface, in mixed order."""
    sheets = [paint(Canvas(_SHEET, seed)) for seed, paint in enumerate(SURFACES)]
    random = np.random.default_rng(0)
    for number in random.permutation(len(SURFACES) * _CUTS):
        kind, cut = divmod(int(number), _CUTS)
        name = SURFACES[kind].__name__
        centre = _SHEET / 2 + random.uniform(-95, 95, 2)
        turn = cv2.getRotationMatrix2D(tuple(centre), 180 * cut / _CUTS, 1)
        turn[:, 2] = turn[:, 2] + _CUT / 2 - centre
        piece = cv2.warpAffine(sheets[kind], turn, (_CUT, _CUT), flags=cv2.INTER_CUBIC)
        yield f"{name}/{name}-{cut + 1:02}.jpg", to_jpeg(piece * random.uniform(0.94, 1.06))
