"""Colour and texture on fine cells, and which cell each pixel belongs to.

Every filter here has a short, finite reach and ignores pixels without data. So a block that is read
with `MARGIN` around it gives what the whole raster would, and blocks leave no seams.
"""

import cv2
import numpy as np
from numba import njit

from retrieval.partition.scene import CellIndices
from retrieval.texture.arrays import Bytes, Floats

MIN_CELL = 8
MAX_CELLS = 2_000_000
MARGIN = 64
FINE = 7
"""How many of a cell's features describe the cell itself. The rest describe its surroundings."""
BLUR_MARGIN = 2
# Chosen on the aerial images, with benchmarks.clicks.
TONE_WEIGHT, TINT_WEIGHT, OCTAVE_WEIGHTS = 3, 0.8, (1, 1, 0.2, 0.2)
TONE_GAMMA = 0.7
CONTEXT_RADIUS, CONTEXT_EPSILON = 5, 0.05
COMPACTNESS = 3000
"""As in SLIC: a cell's width away counts as a difference of 55 grey levels, squared."""


def cell_size(width: int, height: int, size: int = MIN_CELL) -> int:
    """`size` pixels, doubled as often as it takes for a click to be answered at once."""
    while width * height > MAX_CELLS * size**2:
        size *= 2
    return size


def mean_colours(layers: Bytes, cell: int) -> Floats:
    """Each cell's valid share and mean RGB: (4, rows, columns)."""
    grid = layers.shape[1] // cell, layers.shape[0] // cell
    share = _shrunk((layers[..., 3] > 0).astype(np.float32), grid)
    sums = _shrunk(cv2.cvtColor(layers, cv2.COLOR_RGBA2mRGBA).astype(np.float32), grid)
    return np.array([share, *(total / (share + 1e-9) for total in cv2.split(sums)[:3])])


def summarise(layers: Bytes, cell: int) -> Floats:
    """Each cell's valid share, mean RGB, and contrast in four octaves: (8, rows, columns)."""
    grid = layers.shape[1] // cell, layers.shape[0] // cell
    valid = (layers[..., 3] > 0).astype(np.float32)
    colours = mean_colours(layers, cell)
    light = cv2.cvtColor(layers, cv2.COLOR_RGBA2GRAY) * valid
    sums = []
    for _ in range(4):
        smooth = _blurred(light) / (_blurred(valid) + 1e-9) * valid
        sums.append(_shrunk(cv2.absdiff(light, smooth), grid))
        half = light.shape[1] // 2, light.shape[0] // 2
        light, valid = _shrunk(smooth, half), _shrunk(valid, half)
    return np.array([*colours, *(total / (colours[0] + 1e-9) for total in sums)])


def features(summary: Floats) -> Floats:
    """(14, rows, columns) in fixed units, so that they mean the same in every raster."""
    rgb = np.dstack(list(summary[1:4])) / np.float32(255)
    lightness, *tints = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))
    tone = ((lightness + 3) / 103) ** TONE_GAMMA / TONE_GAMMA
    # A boundary between two covers is a thin line of contrast, and no texture. Opening removes it.
    kernel = np.ones((3, 3), np.uint8)
    contrasts = [cv2.morphologyEx(c, cv2.MORPH_OPEN, kernel) for c in summary[4:]]
    planes = [
        TONE_WEIGHT * tone,
        *(TINT_WEIGHT * np.arcsinh(tint / 4) for tint in tints),
        *(weight * np.log(c + 0.5) for weight, c in zip(OCTAVE_WEIGHTS, contrasts, strict=True)),
    ]
    near = _bilateral(np.array(planes, np.float32), summary[0])
    far = GuidedFilter(tone, summary[0], CONTEXT_RADIUS, CONTEXT_EPSILON)
    return np.array([*near, *map(far, planes)], np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _bilateral(planes: Floats, valid: Floats) -> Floats:
    """A bilateral filter over 5 x 5 cells, guided by the colour in the first three planes."""
    blended, (count, rows, columns) = np.zeros_like(planes), planes.shape
    for y in range(rows):
        for x in range(columns):
            total = 1e-9
            for v in range(max(y - 2, 0), min(y + 3, rows)):
                for u in range(max(x - 2, 0), min(x + 3, columns)):
                    gap = 0.0
                    for plane in range(3):
                        gap += (planes[plane, v, u] - planes[plane, y, x]) ** 2
                    weight = valid[v, u] / (1 + 2 * gap) ** 2
                    total += weight
                    for plane in range(count):
                        blended[plane, y, x] += weight * planes[plane, v, u]
            for plane in range(count):
                blended[plane, y, x] /= total
    return blended


class GuidedFilter:
    """He, Sun and Tang (2010), with weights: it averages, but not across the guide's edges."""

    def __init__(self, guide: Floats, weights: Floats, radius: int, epsilon: float) -> None:
        self._guide, self._box = guide, (2 * radius + 1,) * 2
        self._weights, self._total = weights, 1 / (cv2.blur(weights, self._box) + np.float32(1e-6))
        self._mean = self._average(guide)
        self._gain = 1 / (self._average(guide * guide) - self._mean**2 + np.float32(epsilon))

    def __call__(self, values: Floats) -> Floats:
        mean = self._average(values)
        slope = (self._average(self._guide * values) - self._mean * mean) * self._gain
        return self._average(slope) * self._guide + self._average(mean - slope * self._mean)

    def _average(self, values: Floats) -> Floats:
        return cv2.blur(values * self._weights, self._box) * self._total


def cell_indices(
    layers: Bytes, left: int, top: int, step: int, cell: int, summary: Floats
) -> CellIndices:
    """Each pixel's cell, as a flat index, or -1 without data.

    A pixel joins whichever of the four nearest cells it is most like, which makes boundaries follow
    the image's edges. `layers` has a `BLUR_MARGIN`. Inside that it starts at `left`, `top`, and
    each of its pixels is `step` of the raster's.
    """
    inner = np.s_[BLUR_MARGIN:-BLUR_MARGIN, BLUR_MARGIN:-BLUR_MARGIN]
    blur = 1.2 if cell >= MIN_CELL else 0.5  # More would hide which side of a small cell is which.
    smooth = cv2.GaussianBlur(cv2.cvtColor(layers, cv2.COLOR_RGBA2mRGBA), (5, 5), blur)
    return _nearest_cells(smooth[inner], layers[inner], left, top, step, cell, summary)


def pixel_counts(layers: Bytes, margin: int, cell: int, summary: Floats) -> Floats:
    """How many of a block's pixels join each cell. `layers` and `summary` include its margin."""
    trim = margin - BLUR_MARGIN
    indices = cell_indices(layers[trim:-trim, trim:-trim], margin, margin, 1, cell, summary)
    counts = np.bincount(indices.ravel() + 1, minlength=summary[0].size + 1)[1:]
    return counts.reshape(summary[0].shape).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _nearest_cells(
    smooth: Bytes, layers: Bytes, left: int, top: int, step: int, cell: int, summary: Floats
) -> CellIndices:
    height, width = smooth.shape[:2]
    rows, columns = summary.shape[1:]
    found = np.full((height, width), -1, np.int32)
    compactness, one = np.float32(COMPACTNESS), np.float32(1)
    across = (((left + np.arange(width) + 0.5) * step) / cell - 0.5).astype(np.float32)
    for y in range(height):
        down = np.float32((top + y + 0.5) * step / cell - 0.5)
        first_row = int(down + one) - 1
        for x in range(width):
            if not layers[y, x, 3]:
                continue
            gain = np.float32(255) / np.float32(smooth[y, x, 3])
            red, green, blue = (
                gain * smooth[y, x, 0],
                gain * smooth[y, x, 1],
                gain * smooth[y, x, 2],
            )
            first_column, least, best = int(across[x] + one) - 1, np.float32(1e30), -1
            for row in range(max(first_row, 0), min(first_row + 2, rows)):
                for column in range(max(first_column, 0), min(first_column + 2, columns)):
                    r, g = red - summary[1, row, column], green - summary[2, row, column]
                    b = blue - summary[3, row, column]
                    v, h = down - np.float32(row), across[x] - np.float32(column)
                    cost = r * r + g * g + b * b + compactness * (v * v + h * h)
                    if cost < least and summary[0, row, column] > 0:
                        least, best = cost, row * columns + column
            found[y, x] = best
    return found


def _blurred(image: Floats) -> Floats:
    return cv2.GaussianBlur(image, (5, 5), 1)


def _shrunk(image: Floats, size: tuple[int, int]) -> Floats:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
