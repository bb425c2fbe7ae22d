"""Grouping pictures that are copies of each other, without comparing all pairs."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from retrieval.texture import duplicates
from retrieval.texture.arrays import LUMA, Bytes

_MIN_EDIT_CORRELATION = 0.7
_COMPARED_SIZE = 96, 96


def is_edit(one: Bytes, other: Bytes) -> bool:
    """Whether two pictures have the same detail in the same places, whatever their exposure."""
    details = []
    for pixels in (one, other):
        grey = cv2.resize(pixels @ LUMA, _COMPARED_SIZE, interpolation=cv2.INTER_AREA)
        details.append(
            np.sign(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))
        )
    # Signs alone, so that a mark or a caption counts no more than the area that it covers.
    return bool(np.ptp(one) and (details[0] * details[1]).mean() > _MIN_EDIT_CORRELATION)


def at_one_exposure(pixels: Bytes) -> Bytes:
    return (pixels * (100 / (pixels.mean() + 1))).clip(0, 255).astype(np.uint8)


def group_copies(
    count: int,
    load: Callable[[int], Bytes],
    progress: Callable[[float], object] = lambda share: None,
) -> list[list[int]]:
    """Pictures 0 to `count` - 1 in groups of copies, those without a copy included.

    `load` gives a picture's pixels, for which a thumbnail is enough.
    """

    @lru_cache(maxsize=1000)
    def to_polar(number: int) -> duplicates.Polar:
        return duplicates.to_polar(load(number))

    fingerprints = []
    for number in range(count):
        fingerprints.append(duplicates.fingerprint(to_polar(number)))
        progress(0.5 * number / count)
    from scipy.cluster.hierarchy import DisjointSet  # It loads slowly.

    groups = DisjointSet(range(count))
    pairs = duplicates.candidates(np.array(fingerprints)).tolist() if count else []
    for done, (one, other) in enumerate(pairs):
        if not groups.connected(one, other) and duplicates.are_copies(*map(to_polar, (one, other))):
            groups.merge(one, other)
        progress(0.5 + 0.5 * done / len(pairs))
    return sorted(sorted(group) for group in groups.subsets())
