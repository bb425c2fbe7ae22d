"""Splitting touching particles at their necks, by a watershed of the distance to the outline."""

import cv2
import numpy as np
from numba import njit

from retrieval.maps.patches import Indices, find_root
from retrieval.texture.arrays import Bytes, Floats

MIN_DEPTH, MIN_RELATIVE_DEPTH = 1.0, 0.1
"""A neck must be this much narrower than the smaller particle's inscribed radius: in pixels, which
the steps of a straight side never reach, and as a share of it."""


def basins(filled: Bytes) -> Indices:
    """Each pixel's particle, from 1. `filled` is a mask without holes, inside a rim of zeros."""
    return _flood(cv2.distanceTransform(filled, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


@njit(cache=True, nogil=True)
def _flood(distances: Floats) -> Indices:
    """From the peaks down. Where two basins meet, one that is too shallow joins the other."""
    heights, width = distances.ravel(), distances.shape[1]
    steps = np.array([-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1])
    inside = np.flatnonzero(heights)
    order = inside[np.argsort(-heights[inside])]
    peaks = np.full(len(heights), -1, np.int32)
    for pixel in order:
        level, steepest, peaks[pixel] = heights[pixel], -1.0, pixel
        for side, step in enumerate(steps):
            slope = (heights[pixel + step] - level) * (1 if side < 4 else 0.5**0.5)
            if peaks[pixel + step] >= 0 and slope > steepest:
                steepest, peaks[pixel] = slope, peaks[pixel + step]
        for step in steps:
            if peaks[pixel + step] >= 0:
                one, other = find_root(peaks, pixel), find_root(peaks, pixel + step)
                lower, higher = (one, other) if heights[one] <= heights[other] else (other, one)
                if heights[lower] - level < max(MIN_DEPTH, MIN_RELATIVE_DEPTH * heights[lower]):
                    peaks[lower] = higher
    labels, count = np.zeros(len(heights), np.int32), 0
    for pixel in order:
        peak = find_root(peaks, pixel)
        if not labels[peak]:
            labels[peak] = count = count + 1
        labels[pixel] = labels[peak]
    return labels.reshape(distances.shape)
