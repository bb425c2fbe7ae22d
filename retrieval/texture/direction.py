"""Orientation and directionality from the variance array (Hejazi and Ho, Eq. 8-10).

Angles are the direction in which the texture's lines run, in degrees counter-clockwise from
horizontal as displayed, in [0, 180).
"""

import cv2
import numpy as np

from retrieval.texture.arrays import Floats, Integers
from retrieval.texture.radon import radon

MAX_PEAKS = 8
MAX_PEAK_WIDTH = 90
# Near 0, 45 and 90 degrees the runs beat against the pixel grid, which raises false peaks.
# Smoothing each projection by this many runs removes them.
RUN_SMOOTHING = 1.0
DEGREE_SMOOTHING = 2.0
_WRAP = 12


def variance_array(image: Floats) -> Floats:
    """How strongly lines run at each whole degree in an (M, M) image: (180,), smoothed.

    This is Eq. 8, shifted by the 90 degrees of Eq. 9. It is all zero for a constant image.
    """
    centre = len(image) // 2
    projections = radon(image - image[centre, centre])  # so that a constant sums to exactly zero
    smooth = cv2.GaussianBlur(projections, (7, 1), RUN_SMOOTHING, borderType=cv2.BORDER_REFLECT)
    wrapped = smooth.var(axis=1).take(np.arange(90 - _WRAP, 270 + _WRAP), mode="wrap")
    kernel = cv2.getGaussianKernel(2 * _WRAP + 1, DEGREE_SMOOTHING).ravel()
    return np.convolve(wrapped, kernel, mode="valid").astype(np.float32)


def dominant_direction(variances: Floats) -> int | None:
    """The direction with the most lines (Eq. 9), or None for a constant image."""
    return int(variances.argmax()) if variances.any() else None


def peaks(variances: Floats) -> Integers:
    """The directions of the local maxima that rise above the array's mean."""
    ring = np.concatenate([variances[-1:], variances, variances[:1]])
    is_peak = (variances > ring[:-2]) & (variances >= ring[2:]) & (variances > variances.mean())
    return np.flatnonzero(is_peak)


def peak_width(variances: Floats) -> int:
    """For how many degrees the highest peak stays above the array's mean."""
    low = np.flatnonzero(np.roll(variances, -variances.argmax()) <= variances.mean())
    return int(len(variances) - 1 - (low[-1] - low[0]))


def directionality(variances: Floats) -> float:
    """1 for one clear direction and 0 for none: one minus the paper's d_iso (Eq. 10)."""
    count = len(peaks(variances))
    if count == 0 or count > MAX_PEAKS or (count == 1 and peak_width(variances) > MAX_PEAK_WIDTH):
        return 0.0
    return 1 - (count - 1) / MAX_PEAKS
