"""Telling copies of a picture: resized, recompressed, turned or mirrored.

The polar transform makes a turn a shift along the rings. The rings' Fourier magnitudes then find
candidates, and their circular cross-correlation confirms them. Other crops of the same surface have
the same statistics, but not the same spots in the same places.
"""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from retrieval.texture.arrays import LUMA, Bytes, Complexes, Floats, Integers

SIDE = 96
RINGS, SPOKES = 32, 256
# Chosen with benchmarks.copies.
MIN_CORRELATION = 0.86
"""Of a copy, in both its pattern and its spots."""
_CLIPPED_PERCENTILE = 93
_BANDS = 4
_HARMONICS = 6
_CANDIDATES = 6
_MAX_FINGERPRINT_DISTANCE = 0.3
_MAX_COLOUR_DIFFERENCE = 10
_RADII = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2))
_DISK = ((SIDE / 2 - _RADII) / 4).clip(0, 1)


class Polar(NamedTuple):
    colour: Floats
    """The mean of red, green and blue."""
    rings: Floats
    """(2, rings, spokes): the grey pattern, and its spots without what repeats."""


def to_polar(pixels: Bytes) -> Polar:
    """The central disk of (H, W, 3) pixels."""
    (height, width), side = pixels.shape[:2], min(pixels.shape[:2])
    square = ((width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2)
    small = np.asarray(
        Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.LANCZOS, square)
    )
    colour = np.average(small.reshape(-1, 3), axis=0, weights=_DISK.ravel())
    grey = ((small - colour) @ LUMA * _DISK).astype(np.float32)
    # Any two cuts of a regular weave can be lined up, so its few strong waves must not decide.
    spectrum = np.fft.rfft2(grey)
    sizes = np.abs(spectrum) + 1e-3
    spots = np.fft.irfft2(
        spectrum * np.minimum(1, np.percentile(sizes, _CLIPPED_PERCENTILE) / sizes)
    )
    layers = cv2.GaussianBlur(np.dstack([grey, spots]).astype(np.float32), (0, 0), 1)
    centre = ((SIDE - 1) / 2,) * 2
    rings = cv2.warpPolar(layers, (RINGS, SPOKES), centre, SIDE / 2 - 1, cv2.INTER_LINEAR)
    return Polar(colour, rings.T)


def fingerprint(picture: Polar) -> Floats:
    """A unit vector of 24 numbers that no turn or mirror changes."""
    bands = picture.rings[0].reshape(_BANDS, -1, SPOKES).mean(axis=1)
    sizes = np.abs(np.fft.rfft(bands)[:, :_HARMONICS]).ravel() / SPOKES + 0.1
    return (sizes / np.linalg.norm(sizes)).astype(np.float32)


def candidates(fingerprints: Floats) -> Integers:
    """(P, 2): each of (N, 24) fingerprints with a few of its nearest, found through a k-d tree."""
    count = len(fingerprints)
    _, nearest = KDTree(fingerprints).query(
        fingerprints, _CANDIDATES + 1, eps=2, distance_upper_bound=_MAX_FINGERPRINT_DISTANCE
    )
    pairs = np.column_stack([np.arange(count).repeat(_CANDIDATES + 1), nearest.ravel()])
    pairs = np.sort(pairs[(pairs[:, 1] < count) & (pairs[:, 0] != pairs[:, 1])], axis=1)
    return np.unique(pairs, axis=0)


def are_copies(first: Polar, second: Polar) -> bool:
    """Whether two pictures are one. The same design in another colour is no copy."""
    if np.abs(first.colour - second.colour).max() > _MAX_COLOUR_DIFFERENCE:
        return False
    ours, theirs = _spectra(first.rings), _spectra(second.rings)
    either_way = np.array([theirs.conj(), theirs])  # as it is, and mirrored
    correlations = np.fft.irfft((ours * either_way).sum(axis=2), 4 * SPOKES) * 4
    return bool(correlations.min(axis=1).max() > MIN_CORRELATION)


def _spectra(rings: Floats) -> Complexes:
    layers = rings * np.sqrt(np.arange(RINGS))[:, None]  # An outer ring covers more area.
    layers /= np.linalg.norm(layers, axis=(1, 2), keepdims=True) + 1e-3
    return np.fft.rfft(layers).astype(np.complex64)
