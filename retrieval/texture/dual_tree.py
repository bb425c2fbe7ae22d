"""Kingsbury's dual-tree complex wavelet transform, forward only.

The filter tables are read from the `dtcwt` package, whose licence keeps them out of this project.
"""

from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
from numba import njit

from retrieval.texture.arrays import Complexes, Floats, Integers

_STRIP = 32


class Pyramid(NamedTuple):
    lowpass: Floats
    highpasses: list[Complexes]
    """For each level, fine to coarse, six bands: (6, H / 2^level, W / 2^level)."""


class _Filters(NamedTuple):
    """(2, outputs, taps), low-pass then high-pass: each output is a weighted sum of samples."""

    sources: Integers
    weights: Floats


def dual_tree(image: Floats, levels: int = 3) -> Pyramid:
    """Transform an (H, W) image of any size, with the near_sym_a and qshift_a filters."""
    low, highpasses = np.ascontiguousarray(image, np.float32), []
    for level in range(levels):
        filters = _shifted_filters if level else _first_filters
        down, across = map(filters, low.shape)
        height, width = down.sources.shape[1], across.sources.shape[1]
        source, low = low, np.empty((height, width), np.float32)
        highpasses.append(np.empty((6, height // 2, width // 2), np.complex64))
        _level(source, *down, *across, low, highpasses[-1])
    return Pyramid(low, highpasses)


def lowpass_bands(lowpass: Floats) -> Complexes:
    """The four trees' interleaved low-pass samples as two complex bands: (2, H / 2, W / 2)."""
    bands = np.empty((2, lowpass.shape[0] // 2, lowpass.shape[1] // 2), np.complex64)
    _mix_trees(lowpass.T, bands[0], bands[1])
    return bands


@cache
def _taps(table: str, name: str) -> Floats:
    # Importing the package would also probe for TensorFlow and OpenCL.
    with np.load(str(distribution("dtcwt").locate_file(f"dtcwt/data/{table}.npz"))) as filters:
        return filters[name].ravel().astype(np.float32)


@lru_cache(maxsize=256)
def _first_filters(length: int) -> _Filters:
    samples = np.pad(np.arange(length), (0, length % 2), mode="edge")
    low, high = _taps("near_sym_a", "h0o"), _taps("near_sym_a", "h1o")
    low = np.pad(low, (len(high) - len(low)) // 2)
    positions = np.arange(len(samples))[:, None] + len(high) // 2 - np.arange(len(high))
    sources = _mirrored(samples, positions)
    return _Filters(np.array([sources, sources]), np.array([[low], [high]]).repeat(len(samples), 1))


@lru_cache(maxsize=256)
def _shifted_filters(length: int) -> _Filters:
    """The two trees live on alternate samples. Each is filtered and halved, then re-interleaved."""
    samples = np.pad(np.arange(length), length % 4 // 2, mode="edge")
    starts = np.arange(0, len(samples), 4)[:, None, None]
    sources, weights = [], []
    for band, trees in (("h0", (0, 1)), ("h1", (1, 0))):
        taps = np.array([_taps("qshift_a", band + "ba"[tree]) for tree in trees])
        size = taps.shape[1]
        positions = starts + np.array(trees)[:, None] + size - 2 * np.arange(size)
        sources.append(_mirrored(samples, positions.reshape(-1, size)))
        weights.append(np.tile(taps, (len(starts), 1)))
    return _Filters(np.array(sources), np.array(weights))


def _mirrored(samples: Integers, positions: Integers) -> Integers:
    return np.concatenate([samples, samples[::-1]]).take(positions, mode="wrap")


@njit(cache=True, nogil=True, fastmath=True)
def _level(
    image: Floats,
    rows: Integers,
    row_weights: Floats,
    columns: Integers,
    column_weights: Floats,
    low: Floats,
    bands: Complexes,
) -> None:
    """Filter down and then across, in strips that stay in the cache."""
    for top in range(0, len(low), _STRIP):
        strip, out = slice(top, top + _STRIP), bands[:, top // 2 : (top + _STRIP) // 2]
        # Transposed, so that the second pass too adds whole contiguous rows.
        smooth = np.empty((image.shape[1], len(low[strip])), np.float32)
        detail = np.empty_like(smooth)
        _transpose(_filter_rows(image, rows[0, strip], row_weights[0, strip]), smooth)
        _transpose(_filter_rows(image, rows[1, strip], row_weights[1, strip]), detail)
        _transpose(_filter_rows(smooth, columns[0], column_weights[0]), low[strip])
        _mix_trees(_filter_rows(detail, columns[0], column_weights[0]), out[0], out[5])
        _mix_trees(_filter_rows(detail, columns[1], column_weights[1]), out[1], out[4])
        _mix_trees(_filter_rows(smooth, columns[1], column_weights[1]), out[2], out[3])


@njit(cache=True, nogil=True, fastmath=True)
def _filter_rows(image: Floats, sources: Integers, weights: Floats) -> Floats:
    result = np.zeros((len(sources), image.shape[1]), np.float32)
    for row in range(len(sources)):
        for tap in range(sources.shape[1]):
            weight, source = weights[row, tap], sources[row, tap]
            for i in range(image.shape[1]):
                result[row, i] += weight * image[source, i]
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _mix_trees(transposed: Floats, first: Complexes, second: Complexes) -> None:
    """Each 2 x 2 block holds one sample of each tree; their sums and differences are two bands."""
    half = np.float32(np.sqrt(0.5))
    for y in range(first.shape[0]):
        for x in range(first.shape[1]):
            a, b = transposed[2 * x, 2 * y], transposed[2 * x + 1, 2 * y]
            c, d = transposed[2 * x, 2 * y + 1], transposed[2 * x + 1, 2 * y + 1]
            first[y, x] = complex(half * (a - d), half * (b + c))
            second[y, x] = complex(half * (a + d), half * (b - c))


@njit(cache=True, nogil=True)
def _transpose(source: Floats, target: Floats) -> None:
    """Numba's own copy of a transposed array takes several times as long."""
    for y in range(target.shape[0]):
        for x in range(target.shape[1]):
            target[y, x] = source[x, y]
