"""Regularity: whether nested parts of an image run the same ways (Hejazi and Ho, Eq. 11-13)."""

import numpy as np

from retrieval.texture.arrays import Floats, Integers

MATCH_LIMIT = 30


def nested_parts(image: Floats) -> list[Floats]:
    """An (M, M) image and its centres of about 2M/3 and M/2 pixels, all of even size."""
    size = len(image)
    return [
        image[margin : size - margin, margin : size - margin]
        for margin in (0, size // 6, size // 4)
    ]


def peak_similarity(first: Integers, second: Integers) -> float:
    """Eq. 11 and 12, from 0 to 1, for two lists of peak directions in degrees.

    Peaks match one to one, when each is the other's nearest. The rounding that Eq. 11 prints is
    left out, as in the paper's own Table I.
    """
    if not len(first) or not len(second):
        return 0.0
    offsets = (first[:, None] - second + 90) % 180 - 90
    gaps = np.abs(offsets)
    own, partner = np.arange(len(first)), gaps.argmin(axis=1)
    matched = (gaps.argmin(axis=0)[partner] == own) & (gaps[own, partner] < MATCH_LIMIT)
    shifts = offsets[own, partner][matched]
    if not len(shifts):
        return 0.0
    share = 2 * len(shifts) / (len(first) + len(second))
    return float(share * (1 - abs(shifts.mean()) / MATCH_LIMIT))


def regularity(whole: Integers, middle: Integers, centre: Integers) -> float:
    """Eq. 13, from 0 (irregular) to 1 (regular), given the peaks of the three nested parts."""
    return (
        0.5 * peak_similarity(whole, middle)
        + 0.3 * peak_similarity(whole, centre)
        + 0.2 * peak_similarity(middle, centre)
    )
