"""Completed local binary patterns (Guo, Zhang and Zhang, 2010), rotation-invariant and uniform."""

from functools import cache

import cv2
import numpy as np
from numba import njit

from retrieval.texture.arrays import Bytes, Floats

SIGN_CODES, SIZE_CODES = 40, 20
_ALL = np.arange(256)
_TURNS = np.bitwise_count(_ALL ^ (_ALL >> 1 | (_ALL & 1) << 7))
# One unbroken arc of set bits is known by its length, at any rotation. All others are one kind.
_KINDS = np.where(_TURNS <= 2, np.bitwise_count(_ALL), 9).astype(np.uint8)
_LEVEL = np.float32(0.25)  # Smaller differences are rounding noise.


def pattern_codes(image: Floats, radius: float, surround: int) -> Bytes:
    """Two codes for each pixel of an (H, W) image, from eight neighbours on a circle: (2, H, W).

    The first, below 40, tells which neighbours are brighter. The second, from 40 to 59, tells which
    differ by more than is usual within the `surround`, an odd number of pixels across.
    """
    margin = int(radius) + 1
    padded = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_REFLECT)
    differences, contrast = _differences(padded, _offsets(radius), margin)
    box = (surround, surround)
    brightness = image - cv2.blur(image, box)
    return _codes(differences, contrast, cv2.blur(contrast, box), brightness, _KINDS)


@njit(cache=True, nogil=True)
def histogram(codes: Bytes, weights: Floats) -> Floats:
    """The summed (H, W) weights of each of the 60 codes."""
    sums = np.zeros(SIGN_CODES + SIZE_CODES)
    for y in range(codes.shape[1]):
        for x in range(codes.shape[2]):
            sums[codes[0, y, x]] += weights[y, x]
            sums[codes[1, y, x]] += weights[y, x]
    return sums


@cache
def _offsets(radius: float) -> Floats:
    angles = np.arange(8) * np.pi / 4
    return np.round(radius * np.stack([np.sin(angles), np.cos(angles)], axis=1), 6)


@njit(cache=True, nogil=True, fastmath=True)
def _differences(padded: Floats, offsets: Floats, margin: int) -> tuple[Floats, Floats]:
    height, width = padded.shape[0] - 2 * margin, padded.shape[1] - 2 * margin
    differences = np.empty((height, 8, width), np.float32)
    contrast = np.zeros((height, width), np.float32)
    for k in range(8):
        top, left = int(margin + offsets[k, 0]), int(margin + offsets[k, 1])
        down, right = np.float32(offsets[k, 0] % 1), np.float32(offsets[k, 1] % 1)
        for y in range(height):
            upper, lower = padded[top + y, left:], padded[top + y + 1, left:]
            centre = padded[margin + y, margin:]
            for x in range(width):
                above = upper[x] + right * (upper[x + 1] - upper[x])
                below = lower[x] + right * (lower[x + 1] - lower[x])
                difference = above + down * (below - above) - centre[x]
                differences[y, k, x] = difference
                contrast[y, x] += np.float32(1 / 8) * abs(difference)
    return differences, contrast


@njit(cache=True, nogil=True, fastmath=True)
def _codes(
    differences: Floats, contrast: Floats, mean_contrast: Floats, brightness: Floats, kinds: Bytes
) -> Bytes:
    height, width = contrast.shape
    codes = np.empty((2, height, width), np.uint8)
    signs, sizes = np.empty(width, np.int32), np.empty(width, np.int32)
    for y in range(height):
        signs[:] = sizes[:] = 0
        for k in range(8):
            for x in range(width):
                signs[x] = 2 * signs[x] + (differences[y, k, x] > _LEVEL)
                sizes[x] = 2 * sizes[x] + (abs(differences[y, k, x]) > mean_contrast[y, x] + _LEVEL)
        for x in range(width):
            bright, busy = (
                10 * (brightness[y, x] > _LEVEL),
                20 * (contrast[y, x] > mean_contrast[y, x]),
            )
            codes[0, y, x] = kinds[np.uint8(signs[x])] + bright + busy
            codes[1, y, x] = kinds[np.uint8(sizes[x])] + bright + SIGN_CODES
    return codes
