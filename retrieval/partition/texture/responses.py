"""A filter bank over five octaves, averaged over cells. Pixels without data count for nothing."""

import cv2
import numpy as np
from numba import njit

from retrieval.texture.arrays import Bytes, Floats

OCTAVES = 5
MARGIN = 128
"""Beyond the reach of every filter, so that blocks leave no seams."""
DIRECTIONS, SHAPES, PATTERNS = slice(0, 4), slice(4, 9), slice(12, 22)
SQUARE, ROOT, FINEST, WEIGHT = 9, 10, 11, 22
"""Where each response lies among an octave's channels."""
_CODES = np.arange(256)
_IS_UNIFORM = np.bitwise_count(_CODES ^ (_CODES >> 1 | (_CODES & 1) << 7)) <= 2
_PATTERN_OF = np.where(_IS_UNIFORM, np.bitwise_count(_CODES), 9).astype(np.uint8)
"""Rotation-invariant uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""


def summarise(layers: Bytes, cell: int) -> tuple[Floats, Floats]:
    """Cell means of (H, W, 4) RGBA, weighted by validity. Each last channel is that weight.

    The first array is (rows, columns, 12): Lab, a histogram of lightness, and colour contrast.
    The second is (rows, columns, 5, 23): each octave's responses.
    """
    grid = layers.shape[1] // cell, layers.shape[0] // cell
    valid = (layers[..., 3] > 0).astype(np.float32)
    lab = cv2.cvtColor(layers[..., :3] * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    colours = _colour_means(lab, valid, cell)
    light, octaves = lab[..., 0] * np.float32(2.55) * valid, []
    for octave in range(OCTAVES):
        blurred, reach = _blurred(light), _blurred(valid)
        smooth = blurred / (reach + np.float32(1e-9))
        raw = np.where(valid > 0, light / (valid + np.float32(1e-9)), smooth)
        # Beside missing data a response is too weak, so it counts only for want of a better.
        weights = cv2.erode(valid, None) + np.float32(0.01) * valid
        means = _response_means(raw, smooth, weights, max(cell >> octave, 1), _PATTERN_OF)
        octaves.append(cv2.resize(means, grid))
        light, valid = _halved(smooth * valid), _halved(valid)
    return colours, np.stack(octaves, axis=2)


@njit(cache=True, nogil=True, fastmath=True)
def _colour_means(lab: Floats, valid: Floats, cell: int) -> Floats:
    height, width = valid.shape
    sums = np.zeros((height // cell, width // cell, 12), np.float32)
    for y in range(2, height):
        for column in range(1, width // cell):
            total = sums[y // cell, column]
            for x in range(column * cell, (column + 1) * cell):
                if not valid[y, x]:
                    continue
                for channel in range(3):
                    total[channel] += lab[y, x, channel]
                level = min(lab[y, x, 0] / 20, 4.999)
                total[3 + int(level)] += 1 - (level - int(level))
                total[4 + int(level)] += level - int(level)
                for tint in (1, 2):
                    gap = abs(lab[y, x, tint] - lab[y - 2, x - 2, tint])
                    total[8 + tint] += gap * valid[y - 2, x - 2]
                total[11] += 1
    return sums / np.float32(cell * cell)


@njit(cache=True, nogil=True, fastmath=True)
def _response_means(
    raw: Floats, smooth: Floats, weights: Floats, cell: int, pattern_of: Bytes
) -> Floats:
    height, width = raw.shape
    sums = np.zeros((height // cell, width // cell, WEIGHT + 1), np.float32)
    row = np.zeros((12, width), np.float32)
    for y in range(1, height - 1):
        _respond(raw[y], smooth[y - 1], smooth[y], smooth[y + 1], row)
        for x in range(1, width - 1):
            weight, total = weights[y, x], sums[y // cell, x // cell]
            for channel in range(12):
                total[channel] += weight * row[channel, x]
            above, code = raw[y, x] + np.float32(0.5), 0
            for v, u in ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)):
                code = code << 1 | (raw[y + v, x + u] > above)
            total[12 + pattern_of[code]] += weight
            total[WEIGHT] += weight
    return sums / np.float32(cell * cell)


@njit(cache=True, nogil=True, fastmath=True)
def _respond(raw: Floats, up: Floats, level: Floats, down: Floats, out: Floats) -> None:
    """One row's responses, from its gradient and its Hessian."""
    half, zero = np.float32(0.5), np.float32(0)
    for x in range(1, len(raw) - 1):
        dx, dy = half * (level[x + 1] - level[x - 1]), half * (down[x] - up[x])
        xx = level[x + 1] + level[x - 1] - level[x] - level[x]
        yy = down[x] + up[x] - level[x] - level[x]
        xy = half * half * (down[x + 1] + up[x - 1] - up[x + 1] - down[x - 1])
        mean, spread = half * (xx + yy), np.sqrt((half * (xx - yy)) ** 2 + xy * xy)
        out[0, x] = np.sqrt(xx * xx + dx * dx)
        out[1, x] = np.sqrt((mean + xy) ** 2 + half * (dx + dy) ** 2)
        out[2, x] = np.sqrt(yy * yy + dy * dy)
        out[3, x] = np.sqrt((mean - xy) ** 2 + half * (dx - dy) ** 2)
        # Bright and dark blobs, bright and dark ridges, and edges.
        out[4, x], out[5, x] = max(-mean - spread, zero), max(mean - spread, zero)
        out[6, x], out[7, x] = max(spread - mean, zero), max(mean + spread, zero)
        out[8, x] = np.sqrt(dx * dx + dy * dy)
        out[SQUARE, x], out[ROOT, x] = mean * mean, np.sqrt(abs(mean) + np.float32(0.01))
        out[FINEST, x] = abs(raw[x] - level[x])


def _blurred(image: Floats) -> Floats:
    return cv2.GaussianBlur(image, (5, 5), 0.7)


def _halved(image: Floats) -> Floats:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
