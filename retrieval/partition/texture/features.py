"""From cell means to features. All are in fixed units, and so mean the same in every raster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit

from retrieval.partition.texture import responses
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask

POOLING = (0, 1, 3)
"""Each feature is taken at these Gaussian widths, in cells."""
PATTERN_OCTAVES = 3
FINE, LIGHTNESS, BAND_PASS = 7, 0, 4
"""How many planes `fine_planes` gives, and where two of them are."""
FILTERS = 96 * len(POOLING)
POOLED_LIGHTNESS = range(0, FILTERS, 96)
HISTOGRAM = np.arange(3, 9)
"""`texture_planes` has 96 planes at each width: first the lightness, and here its histogram."""
MIN_DEVIATION = 0.01
"""Keeps the rounding noise of a flat feature from being magnified."""


class Descriptors(NamedTuple):
    """A grid of long feature vectors, kept as bytes: features = codes x step + low."""

    codes: Bytes
    """(rows, columns, D)."""
    scales: Floats
    """(4, D): each feature's step, low, mean and deviation."""

    def at(self, *place: Any) -> Floats:
        step, low, _, _ = self.scales
        return self.codes[place] * step + low

    def standardised(self, features: Floats) -> Floats:
        _, _, mean, deviation = self.scales
        return (features - mean) / deviation

    def on_features(self, weights: Floats, bias: Floats) -> Floats:
        """An affine map of standardised features, as one of plain ones: (D + 1, K)."""
        _, _, mean, deviation = self.scales
        return np.vstack([weights / deviation[:, None], bias - (mean / deviation) @ weights])

    def project(self, affine: Floats) -> Floats:
        """Every cell through a (D + 1, K) affine map: (K, rows, columns)."""
        step, low, _, _ = self.scales
        weights = np.ascontiguousarray(affine[:-1].T * step, np.float32)
        flat = self.codes.reshape(-1, len(step))
        found = np.empty((len(flat), len(weights)), np.float32)
        bias = (low @ affine[:-1] + affine[-1]).astype(np.float32)
        with ThreadPoolExecutor(2) as pool:
            halves = np.array_split(flat, 2), np.array_split(found, 2)
            list(pool.map(partial(_products, weights, bias), *halves))
        return np.ascontiguousarray(found.T).reshape(-1, *self.codes.shape[:2])


@njit(cache=True, nogil=True, fastmath=True)
def _products(weights: Floats, bias: Floats, codes: Bytes, out: Floats) -> None:
    """BLAS would need all the codes as floats first, which takes longer than the product."""
    row = np.empty(codes.shape[1], np.float32)
    for cell in range(len(codes)):
        for feature in range(len(row)):
            row[feature] = codes[cell, feature]
        for k in range(len(weights)):
            total = bias[k]
            for feature in range(len(row)):
                total += weights[k, feature] * row[feature]
            out[cell, k] = total


def encode(planes: Iterable[Floats], valid: Mask) -> Descriptors:
    codes, scales, mask = bytearray(), [], valid.view(np.uint8)
    missing = np.flatnonzero(~valid)
    nearest = np.ravel_multi_index(tuple(nearest_valid(valid)), valid.shape).take(missing)
    for plane in planes:
        filled = plane.copy()
        filled.put(missing, plane.take(nearest))
        low, high = filled.min(), filled.max()
        mean, deviation = cv2.meanStdDev(filled, mask=mask)
        step = max(float(high - low), 1e-6) / 255
        codes += cv2.convertScaleAbs(filled - low, alpha=float(1 / step)).data
        scales.append((step, low, mean.item(), deviation.item() + MIN_DEVIATION))
    by_cell = cv2.transpose(np.frombuffer(codes, np.uint8).reshape(len(scales), -1))
    return Descriptors(by_cell.reshape(*valid.shape, -1), np.array(scales, np.float32).T.copy())


def nearest_valid(valid: Mask) -> Integers:
    """Each cell's own row and column or, without data, those of the nearest cell that has some.

    Filled so, a grid can be enlarged or blurred with no false edge where its data ends.
    """
    from scipy.ndimage import distance_transform_edt  # Only workers need it, and it loads slowly.

    return distance_transform_edt(~valid, return_distances=False, return_indices=True)


def filled(planes: Floats, valid: Mask) -> Floats:
    """(N, rows, columns) planes, with each cell that has no data like the nearest that has."""
    planes, missing = np.ascontiguousarray(planes), ~valid
    if missing.any():
        planes[:, missing] = planes[:, *nearest_valid(valid)[:, missing]]
    return planes


def texture_planes(colours: Floats, octaves: Floats) -> Iterator[Floats]:
    """From what `responses.summarise` gives. Energies become logarithms only after pooling."""
    for width in POOLING:
        colour = pooled(colours, width)
        yield colour[0] / 20
        yield from np.arcsinh(colour[1:3] / 4)
        yield from np.sqrt(colour[HISTOGRAM])
        yield from np.log(colour[9:] + 0.2)
        for octave in range(responses.OCTAVES):
            means = pooled(octaves[:, :, octave], width)
            yield from _octave_planes(means)
            if octave < PATTERN_OCTAVES:
                yield from np.sqrt(means[responses.PATTERNS])


def _octave_planes(means: Floats) -> Iterator[Floats]:
    """The energy, and then all else relative to it, so that contrast shows in one plane alone."""
    energy = np.log(means[responses.DIRECTIONS].mean(axis=0) + 0.1)
    directions = np.log(means[responses.DIRECTIONS] + 0.1)
    upright, diagonal = directions[:2] - directions[2:]
    yield from (energy, upright, diagonal, np.sqrt(upright**2 + diagonal**2))
    yield from np.log(means[responses.SHAPES] + 0.03) - energy
    yield np.log(means[responses.FINEST] + 0.03) - energy
    # How sparse the responses are, as kurtosis would tell.
    yield np.log(means[responses.SQUARE] + 0.003) / 2 - 2 * np.log(means[responses.ROOT] + 0.1)


def band_planes(bands: Floats) -> Iterator[Floats]:
    """From what `bands.summarise` gives on the fine cells."""
    halved = block_means(bands)
    for width in POOLING if bands.shape[2] > 1 else ():
        levels, contrasts = np.split(pooled(halved, width), 2)
        yield from levels
        yield from np.log(contrasts + 1e-3)


def band_levels(bands: Floats) -> Floats:
    """(N, rows, columns) on the fine cells."""
    return np.moveaxis(bands[..., : bands.shape[2] // 2] / (bands[..., -1:] + 1e-9), -1, 0)


def block_means(cells: Floats) -> Floats:
    """(rows, columns, C) over blocks of two by two."""
    even = np.pad(cells, [(0, len(cells) % 2), (0, cells.shape[1] % 2), (0, 0)])
    return (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]) / 4


def fine_planes(summary: Floats) -> Floats:
    """(7, rows, columns) that see single cells: colour, three band-passes and local contrast."""
    weights, lab = summary[0], lab_planes(summary)
    light = [weighted_blur(lab[0], weights, width) for width in (0.5, 1.25, 3, 8)]
    tints = [np.arcsinh(weighted_blur(tint, weights, 0.75) / 4) for tint in lab[1:]]
    contrast = np.log(weighted_blur(np.abs(lab[0] - light[1]), weights, 1) + 0.2)
    return np.array([light[0] / 20, *tints, *np.arcsinh(-np.diff(light, axis=0)), contrast])


def lab_planes(summary: Floats) -> Floats:
    rgb = np.dstack(list(summary[1:4])) / np.float32(255)
    return np.array(cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)))


def pooled(weighted: Floats, width: float) -> Floats:
    """(rows, columns, C + 1) whose last channel is the weight, as (C, rows, columns) means."""
    if width:
        weighted = blurred(np.ascontiguousarray(weighted), width)
    *planes, weights = cv2.split(np.ascontiguousarray(weighted))
    return np.array(planes) / (weights + np.float32(1e-9))


def weighted_blur(plane: Floats, weights: Floats, width: float) -> Floats:
    return blurred(plane * weights, width) / (blurred(weights, width) + np.float32(1e-9))


def blurred(image: Floats, width: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), width, borderType=cv2.BORDER_REFLECT)
