"""The nonlinear modified discrete Radon transform of Hejazi and Ho (Eq. 4-7)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from retrieval.texture.arrays import Floats, Integers

OCTANT = 46


class _Operator(NamedTuple):
    symmetries: Integers  # (pixels in the disk, 8): each pixel's source in the 8 turned images
    order: NDArray[np.uint32]  # (46, half the pixels): the disk, sorted by projection
    cuts: Integers  # where each run starts in that order


def radon(image: Floats) -> Floats:
    """Project the central disk of an (M, M) image, M even, at every whole degree.

    Returns (180, M). For row t, the disk's pixels are sorted by x cos t + y sin t (y up, ties in
    order along the line) and cut into M runs of equal length. Each value is one run's mean.
    """
    size = len(image)
    if image.shape != (size, size) or size % 2:
        raise ValueError(f"Expected a square image of even size, not {image.shape}.")
    symmetries, order, cuts = _operator(size)
    # A square has eight symmetries, so half the runs at 0-45 degrees of its eight turned and
    # mirrored copies hold every run at every angle, and one pass over the order serves them all.
    means = _run_means(image.astype(np.float32, copy=False).take(symmetries), order, cuts)
    halves = np.empty((4, 90, size // 2), np.float32)
    halves[:, :OCTANT] = means[:4]
    halves[:, OCTANT:] = means[4:, OCTANT - 2 : 0 : -1]
    near, far = halves.reshape(2, 180, -1)
    return np.hstack([near, far[:, ::-1]])


@lru_cache(maxsize=16)
def _operator(size: int) -> _Operator:
    rows, x = np.indices((size, size)) - (size - 1) / 2
    disk = np.hypot(x, rows) <= size / 2
    x, y = x[disk], -rows[disk]
    angles = np.radians(np.arange(OCTANT))[:, None] + 1e-9  # the nudge orders ties
    order = np.argsort(x * np.cos(angles) + y * np.sin(angles))[:, : len(x) // 2]
    cuts = np.rint(np.arange(size // 2 + 1) * len(x) / size).astype(np.int64)

    sources = np.arange(size * size).reshape(size, size)
    turned = [np.rot90(sources, -quarter) for quarter in range(4)]
    mirrored = [np.flipud(np.rot90(sources, -quarter - 1)) for quarter in range(4)]
    symmetries = np.stack([copy[disk] for copy in turned + mirrored], axis=1)
    return _Operator(symmetries, order.astype(np.uint32), cuts)


@njit(cache=True, nogil=True)
def _run_means(pixels: Floats, order: NDArray[np.uint32], cuts: Integers) -> Floats:
    means = np.empty((8, len(order), len(cuts) - 1), np.float32)
    for angle in range(len(order)):
        for run in range(len(cuts) - 1):
            # Named sums stay in registers, which an array of eight would not.
            a = b = c = d = e = f = g = h = np.float32(0)
            for i in order[angle, cuts[run] : cuts[run + 1]]:
                a, b, c, d = a + pixels[i, 0], b + pixels[i, 1], c + pixels[i, 2], d + pixels[i, 3]
                e, f, g, h = e + pixels[i, 4], f + pixels[i, 5], g + pixels[i, 6], h + pixels[i, 7]
            for copy, total in enumerate((a, b, c, d, e, f, g, h)):
                means[copy, angle, run] = total / (cuts[run + 1] - cuts[run])
    return means
