"""The perimeter and Feret diameters of a shape, from its pixels.

A contour through pixels is a staircase, up to 8% longer than the outline that it stands for. So it
is straightened: to its convex hull, and by Douglas and Peucker's method in the bays. That polygon
runs through pixel centres. Its blunted corners are restored, and it is moved outward until it has
the area of the pixels.
"""

import math

import numpy as np
from numba import njit

from retrieval.texture.arrays import Floats, Integers, Mask

TOLERANCE = 1.0
"""Pixels. The steps of a straight side stay within it."""
MIN_SIDE, MIN_SINE, MAX_BLUNTING = 7.0, 0.75, 1.2
"""Of a corner: its sides' pixels, its angle's sine, and how far it may lie from the pixels."""


@njit(cache=True, nogil=True)
def measure(contour: Integers, hull: Integers, stretch: Floats) -> tuple[float, float, float]:
    """The perimeter, and the greatest and least Feret diameter, in pixels.

    `contour` is (N, 2), every pixel of the outer border in order. `hull` indexes it. `stretch` is
    (2, 2) with a determinant of 1, and takes oblong pixels to their true shape.
    """
    points, is_corner = contour.astype(np.float64), np.zeros(len(contour), np.bool_)
    for n in hull:
        is_corner[n] = True
    longest, narrowest = _calipers(_stretched(_sharpened(_chosen(points, is_corner)), stretch))
    _add_bays(points, is_corner)
    polygon = _stretched(_sharpened(_chosen(points, is_corner)), stretch)
    pixels = _area(points) + (len(points) / 2 + 1 if len(points) > 1 else 1)  # Pick's theorem
    length, turning = _length_and_turning(polygon)
    # Moved out by d, a polygon gains length x d + turning x d squared in area.
    missing = max(pixels - _area(polygon), 0)
    offset = (math.sqrt(length**2 + 4 * turning * missing) - length) / (2 * turning)
    return length + 2 * turning * offset, longest + 2 * offset, narrowest + 2 * offset


@njit(cache=True, nogil=True)
def _add_bays(points: Floats, is_corner: Mask) -> None:
    """Between two corners, the point farthest from their chord becomes one, until all are near."""
    count, start = len(points), 0
    while not is_corner[start]:
        start += 1
    last = start + count
    while start < last:
        end = start + 1
        while not is_corner[end % count]:
            end += 1
        left, top = points[start % count]
        dx, dy = points[end % count, 0] - left, points[end % count, 1] - top
        farthest, gap = start, TOLERANCE
        for n in range(start + 1, end):
            x, y = points[n % count, 0] - left, points[n % count, 1] - top
            along = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
            distance = math.hypot(x - along * dx, y - along * dy)
            if distance > gap:
                farthest, gap = n, distance
        is_corner[farthest % count] = True
        start = end if farthest == start else start


@njit(cache=True, nogil=True)
def _sharpened(polygon: Floats) -> Floats:
    """Pixels blunt a corner. Long sides that nearly meet at an angle are drawn on until they do."""
    count, sharp, before = len(polygon), polygon.copy(), -1
    for step in range(2 * count):  # Twice round, for the corner where the polygon starts.
        after = step % count
        bx, by, b = _side(polygon, after)
        if b < MIN_SIDE:
            continue
        if before >= 0:
            ax, ay, a = _side(polygon, before % count)
            (x, y), cross = polygon[before % count], ax * by - ay * bx
            if abs(cross) > MIN_SINE * a * b:
                along = ((polygon[after, 0] - x) * by - (polygon[after, 1] - y) * bx) / cross
                x, y, nearest, stray = x + along * ax, y + along * ay, math.inf, 0.0
                for n in range(before + 1, step + 1):
                    dx, dy = polygon[n % count, 0] - x, polygon[n % count, 1] - y
                    nearest = min(nearest, math.hypot(dx, dy))
                    stray = max(stray, min(abs(dx * ay - dy * ax) / a, abs(dx * by - dy * bx) / b))
                if max(nearest, stray) <= MAX_BLUNTING:
                    for n in range(before + 1, step + 1):
                        sharp[n % count, 0], sharp[n % count, 1] = x, y
        before = step
    is_distinct = np.zeros(count, np.bool_)
    for n in range(count):
        is_distinct[n] = count == 1 or _side(sharp, n)[2] > 0
    return _chosen(sharp, is_distinct)


@njit(cache=True, nogil=True)
def _chosen(points: Floats, is_chosen: Mask) -> Floats:
    """Numba takes seconds longer to compile `points[is_chosen]`."""
    found, count = np.empty(points.shape), 0
    for n in range(len(points)):
        found[count, 0], found[count, 1] = points[n, 0], points[n, 1]
        count += is_chosen[n]
    return found[:count]


@njit(cache=True, nogil=True)
def _side(polygon: Floats, n: int) -> tuple[float, float, float]:
    """From a corner to the next: x, y and length."""
    after = (n + 1) % len(polygon)
    dx, dy = polygon[after, 0] - polygon[n, 0], polygon[after, 1] - polygon[n, 1]
    return dx, dy, math.hypot(dx, dy)


@njit(cache=True, nogil=True)
def _stretched(points: Floats, stretch: Floats) -> Floats:
    moved = np.empty(points.shape)
    for n in range(len(points)):
        for axis in range(2):
            moved[n, axis] = points[n, 0] * stretch[0, axis] + points[n, 1] * stretch[1, axis]
    return moved


@njit(cache=True, nogil=True)
def _area(polygon: Floats) -> float:
    twice = 0.0
    for n in range(len(polygon)):
        twice += polygon[n - 1, 0] * polygon[n, 1] - polygon[n, 0] * polygon[n - 1, 1]
    return abs(twice) / 2


@njit(cache=True, nogil=True)
def _length_and_turning(polygon: Floats) -> tuple[float, float]:
    """Turning is the sum of tan(turn / 2) over the corners: pi for a circle, 4 for a square."""
    length, turning = 0.0, 0.0
    for n in range(len(polygon)):
        (ax, ay, _), (bx, by, side) = _side(polygon, n - 1), _side(polygon, n)
        length += side
        turn = math.atan2(ax * by - ay * bx, ax * bx + ay * by)
        turning += min(max(math.tan(turn / 2), -2), 2)  # A spike ends square.
    return length, max(abs(turning), math.pi)


@njit(cache=True, nogil=True)
def _calipers(hull: Floats) -> tuple[float, float]:
    """A convex polygon is longest between two corners, and narrowest square to one side."""
    longest, narrowest = 0.0, math.inf
    for n in range(len(hull)):
        (dx, dy, side), across = _side(hull, n), 0.0
        for other in range(len(hull)):
            x, y = hull[other, 0] - hull[n, 0], hull[other, 1] - hull[n, 1]
            longest, across = max(longest, math.hypot(x, y)), max(across, abs(x * dy - y * dx))
        narrowest = min(narrowest, across / (side + 1e-12))
    return longest, narrowest
