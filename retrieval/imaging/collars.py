"""The plain border that a warped or clipped map has around its data, where no tag declares it.

It is exactly one value, darker or lighter than the land, it reaches a corner or much of the edge,
and the land begins with a step, along a smooth line. Snow and shadow vary, fade into what lies
beside them, have a ragged outline, or are found all over the map, and so stay data.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from retrieval.imaging.bands import Samples, Size
from retrieval.imaging.picture import Box
from retrieval.texture.arrays import Mask

_SIDE = 1024
"""At which a collar is looked for."""
_MIN_SHARE, _MIN_EDGE_SHARE = 0.002, 0.1
_FRINGE = 8
"""Pixels beside it, in which compression may have left values that are nearly its own."""
_NEAR, _CLEARLY_DIFFERENT = 0.03, 0.04
"""Shares of the range."""
_BLACK, _WHITE = 3, 252
_RINGING, _MIN_STEP = 0.2, 0.6
"""Shares of the land's difference: what compression leaves, and what four pixels farther has."""
_MAX_RINGING = 32
_MAX_RAGGEDNESS = 1.25
"""Its outline's length, over that of the same outline smoothed."""
_MAX_ELSEWHERE = 0.5
"""How much of its value may lie elsewhere, as a share of its own area."""

Reader = Callable[[Box, Size], tuple[Samples, Mask]]
"""The nearest (bands, H, W) samples of a box, and which are valid."""


@dataclass(frozen=True, eq=False)
class Collar:
    whole: Box
    value: float
    tolerance: float
    reach: Mask
    """Coarsely, where it may lie."""
    share: float

    def covers(self, samples: Samples, box: Box) -> Mask:
        """For (bands, H, W) samples of a box."""
        _, height, width = samples.shape
        rows = (box.y + (np.arange(height) + 0.5) * box.height / height) / self.whole.height
        columns = (box.x + (np.arange(width) + 0.5) * box.width / width) / self.whole.width
        down, across = self.reach.shape
        near = self.reach[(rows * down).astype(int)[:, None], (columns * across).astype(int)]
        if not near.any():
            return near
        return near & (_distances(samples, self.value) <= self.tolerance)


def find(whole: Box, read: Reader) -> list[Collar]:
    """Most maps have none, which a few pixels on the edge are enough to show."""
    xs, ys = ((0, side // 2, side - 1) for side in whole[2:])
    probes = (read(Box(x, y, 1, 1), (1, 1)) for y in ys for x in xs if (x, y) != (xs[1], ys[1]))
    values = [samples.flat[0] for samples, valid in probes if valid.all() and _is_plain(samples)]
    if not values:
        return []
    step = max(1, max(whole[2:]) / _SIDE)
    size = max(1, round(whole.width / step)), max(1, round(whole.height / step))
    samples, valid = read(whole, size)
    extremes = {float(min(values)), float(max(values))}
    return [one for value in extremes if (one := _of_value(value, whole, samples, valid))]


def _of_value(value: float, whole: Box, samples: Samples, valid: Mask) -> Collar | None:
    distances, step = _distances(samples, value), whole.width / valid.shape[1]
    if not (others := distances[valid & (distances > 0)]).size:
        return None
    lighter = (samples.max(axis=0) > value)[valid & (distances > 0)].mean()
    if _NEAR < lighter < 1 - _NEAR:  # a lake, or a plain
        return None
    extent = 255 if samples.dtype == np.uint8 else float(np.percentile(others, 99))
    fringe, is_equal = int(np.ceil(_FRINGE / step)), valid & (distances == 0)
    area = np.zeros_like(valid)
    for part in _joined_to_the_edge(is_equal):
        area |= part & _ends_like_a_cut(part, distances, valid, fringe, extent)
    reach, tolerance = _grown(area, fringe + 1), 0.0
    if not area.any() or (is_equal & ~reach).sum() > _MAX_ELSEWHERE * area.sum():
        return None
    if samples.dtype == np.uint8:
        tolerance = _NEAR * extent
        if np.mean(distances[_grown(area, 1) & ~area] <= tolerance) > 0.5:  # It was compressed.
            reach = _grown(area, 3 * fringe)
            tolerance = max(tolerance, min(_MAX_RINGING, float(np.median(others)) / 3))
    return Collar(whole, value, tolerance, reach, float((reach & (distances <= tolerance)).mean()))


def _is_plain(pixel: Samples) -> bool:
    """Black or white: in deeper data, 0 or less, or the top of some number of bits."""
    value = float(pixel.flat[0])
    if pixel.min() != pixel.max():
        return False
    if pixel.dtype == np.uint8:
        return not _BLACK < value < _WHITE
    return value <= 0 or math.log2(value + 1) % 1 < 1e-6 or value > 1e38


def _joined_to_the_edge(is_equal: Mask) -> list[Mask]:
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(is_equal.view(np.uint8))
    edge = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    is_joined = np.bincount(edge, minlength=count) >= _MIN_EDGE_SHARE * len(edge)
    is_joined[labels[[0, 0, -1, -1], [0, -1, 0, -1]]] = True
    is_large = statistics[:, cv2.CC_STAT_AREA] >= _MIN_SHARE * labels.size
    return [labels == label for label in np.flatnonzero(is_joined & is_large) if label]


def _ends_like_a_cut(
    part: Mask, distances: Samples, valid: Mask, fringe: int, extent: float
) -> bool:
    beyond = distances[valid & _grown(part, 2 * fringe + 2) & ~_grown(part, fringe)]
    if not beyond.size or (difference := np.median(beyond)) < _CLEARLY_DIFFERENT * extent:
        return False
    near = _grown(part, fringe) & (distances <= _RINGING * difference)
    with_ringing = cv2.medianBlur(near.view(np.uint8), 3) > 0
    beside = distances[valid & _grown(with_ringing, 4) & ~_grown(with_ringing, 2)]
    is_step = bool(beside.size and np.median(beside) >= _MIN_STEP * difference)
    return is_step and (_is_smooth(part) or _is_smooth(with_ringing))


def _is_smooth(area: Mask) -> bool:
    smoothed = cv2.blur(area.astype(np.float32), (15, 15)) > 0.5
    own, least = (np.diff(one).sum() + np.diff(one.T).sum() for one in (area, smoothed))
    return bool(own <= _MAX_RAGGEDNESS * least)


def _distances(samples: Samples, value: float) -> Samples:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.abs(samples.astype(np.float32) - np.float32(value)).max(axis=0)


def _grown(area: Mask, by: int) -> Mask:
    return cv2.dilate(area.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0
