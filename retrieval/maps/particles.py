"""The size and shape of each connected piece of a class, by the names that ImageJ gives them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from msgspec import Meta, Struct
from numba import njit
from scipy.ndimage import find_objects

from retrieval.errors import InvalidRequestError
from retrieval.maps import outlines, patches, watershed
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask

DEFAULT_MIN_PIXELS = 10
"""Fewer say nothing of a shape, and are mostly noise at a border."""
MAX_SPLIT_PIXELS = 25_000_000
"""Of the box around one cluster of touching particles."""


class ParticleOptions(Struct, frozen=True):
    classes: tuple[str, ...] = ()
    """The ids of those to measure."""
    split: bool = False
    min_pixels: Annotated[int, Meta(ge=1)] = DEFAULT_MIN_PIXELS


class Particles(NamedTuple):
    """One value for each. Lengths are metres or, without a scale, pixels."""

    x: Floats
    y: Floats
    """The centroid, in pixels from the top left corner."""
    pixels: Integers
    area: Floats
    diameter: Floats
    """Of the circle with the same area."""
    feret_max: Floats
    feret_min: Floats
    perimeter: Floats
    """Of the outer border."""
    aspect_ratio: Floats
    orientation: Floats
    """Of the ellipse with the same moments: degrees anticlockwise from the image's rows."""
    circularity: Floats
    """4 pi area / perimeter squared, up to 1."""
    is_cut: Mask
    """Whether it touches the image's edge, or pixels without data."""


def measure(
    class_map: ClassMap, number: int, *, split: bool = False, min_pixels: int = DEFAULT_MIN_PIXELS
) -> Particles:
    """Pixels join by their sides and corners. A hole is no part of a particle's area."""
    stretch, rows, contours = _stretch(class_map.grid), [], []
    for whole, corner in _masks(class_map, number, min_pixels):
        for mask, (left, top) in _parts(whole, corner) if split else [(whole, corner)]:
            moments = cv2.moments(mask)
            if (pixels := moments["m00"]) >= min_pixels:
                contour = _contour(mask)
                hull = cv2.convexHull(contour, returnPoints=False).ravel()
                centre = moments["m10"] / pixels + left, moments["m01"] / pixels + top
                spread = moments["mu20"], moments["mu11"], moments["mu02"]
                rows.append((pixels, *centre, *spread, *outlines.measure(contour, hull, stretch)))
                contours.append(contour + np.array((left, top), np.int32))
    pixels, x, y, xx, xy, yy, perimeter, longest, narrowest = np.reshape(rows, (-1, 9)).T
    row, column = y.round().astype(np.int64), x.round().astype(np.int64)
    side = np.sqrt(class_map.grid.sizes(row, column, column + 1))
    return Particles(
        x + 0.5,
        y + 0.5,
        pixels.astype(np.int64),
        pixels * side**2,
        side * np.sqrt(4 * pixels / np.pi),
        side * longest,
        side * narrowest,
        side * perimeter,
        *_ellipses(np.array([[xx, xy], [xy, yy]]) / pixels, stretch),
        np.minimum(4 * np.pi * pixels / perimeter**2, 1),
        _are_cut(class_map, contours),
    )


def _masks(class_map: ClassMap, number: int, min_pixels: int) -> Iterator[tuple[Bytes, Any]]:
    """Each particle inside a rim of zeros, and where that array's first pixel lies."""
    runs = class_map.runs
    labels, sizes = patches.label(runs, diagonally=True)
    chosen = np.flatnonzero((runs.values == number) & (sizes >= min_pixels)[labels])
    chosen = chosen[labels[chosen].argsort(kind="stable")]
    breaks = np.flatnonzero(np.diff(labels[chosen], prepend=-1, append=-1)).tolist()
    del labels
    for first, end in pairwise(breaks):
        mask, left, top = _decode(runs.starts, runs.width, chosen[first:end])
        yield mask, (left, top)


@njit(cache=True, nogil=True)
def _decode(starts: patches.Starts, width: int, chosen: Integers) -> tuple[Bytes, int, int]:
    top, bottom = starts[chosen[0]] // width - 1, starts[chosen[-1]] // width + 2
    left, right = width, 0
    for run in chosen:
        left = min(left, starts[run] % width - 1)
        right = max(right, (starts[run + 1] - 1) % width + 2)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for run in chosen:
        row, first = divmod(np.int64(starts[run]), width)
        mask[row - top, first - left : np.int64(starts[run + 1]) - row * width - left] = 1
    return mask, left, top


def _parts(mask: Bytes, corner: Any) -> Iterator[tuple[Bytes, Any]]:
    if mask.size > MAX_SPLIT_PIXELS:
        raise InvalidRequestError(
            f"One particle spans over {MAX_SPLIT_PIXELS // 10**6} megapixels, which is too much "
            "to split. Measure this class without splitting."
        )
    # A hole would look like two necks.
    basins = watershed.basins(cv2.drawContours(mask.copy(), [_contour(mask)], 0, 1, cv2.FILLED))
    if basins.max() == 1:
        yield mask, corner
        return
    basins *= mask
    for number, box in enumerate(find_objects(basins), 1):
        if box:
            left, top = corner[0] + box[1].start, corner[1] + box[0].start
            yield (basins[box] == number).view(np.uint8), (left, top)


def _contour(mask: Bytes) -> Any:
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(found, key=len).reshape(-1, 2)


def _stretch(grid: Grid) -> Floats:
    """Takes pixels to their shape on the ground, without turning them or changing their area."""
    if not grid.scaled_ground:
        return np.eye(2)
    axes, lengths, _ = np.linalg.svd(grid.place.pixel_sides)
    return axes * (lengths / np.sqrt(lengths.prod())) @ axes.T


def _ellipses(covariances: Floats, stretch: Floats) -> tuple[Floats, Floats]:
    """Aspect ratios and orientations, from the (2, 2, N) covariances of pixel centres."""
    own = np.eye(2) / 12  # That of one pixel.
    true = stretch @ (np.moveaxis(covariances, -1, 0) + own) @ stretch
    minor, major = np.linalg.eigvalsh(true).T
    angles = np.arctan2(-2 * true[:, 0, 1], true[:, 0, 0] - true[:, 1, 1]) / 2
    return np.sqrt(major / minor), np.degrees(angles).round(6) % 180


def _are_cut(class_map: ClassMap, contours: list[Any]) -> Mask:
    if not contours:
        return np.zeros(0, np.bool_)
    x, y = np.concatenate(contours).T
    is_cut = np.zeros(len(x), np.bool_)
    for across, down in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        is_cut |= ~class_map.has_data(x + across, y + down)
    return np.logical_or.reduceat(is_cut, np.cumsum([0, *map(len, contours[:-1])]))
