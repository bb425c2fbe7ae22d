"""Cutting a large image into windows, and showing a query at the scales that they may have.

Windows are cut at every octave, and a query is rescaled by every half octave. So whatever the scale
of a match, one query scale and one window are within a quarter of an octave of each other.
"""

import math
from collections.abc import Iterator

import numpy as np

from retrieval.imaging.picture import Box, Picture

SIDE = 128
MAX_SIDE_WITHOUT_WINDOWS = 512
"""An image with a longer side than this has windows."""
MAX_FINEST_PIXELS = 512 * SIDE**2
_MIN_QUERY_SIDE = 60
_STEP = 32
_MAX_UNCOVERED = 0.25
"""Of a window's side. A smaller remainder is left as gaps, and gets no window of its own."""
_MIN_VALID_SHARE = 0.6
_MAX_ENLARGEMENT = 1.07
_MAX_STRETCH, _MAX_STRETCHED_SIDE = 4, 512
_ZOOMS = (0.5, 0.75, 1.41)  # chosen with benchmarks.phone


def has_windows(width: int, height: int) -> bool:
    return max(width, height) > MAX_SIDE_WITHOUT_WINDOWS and min(width, height) >= SIDE / 2


def finest_side(width: int, height: int) -> int:
    """The shorter side of an image, halved until its windows are few enough."""
    reduction = 1
    # A strip that is thinner than a window still needs a whole row of them.
    while max(width / reduction, SIDE) * max(height / reduction, SIDE) > MAX_FINEST_PIXELS:
        reduction *= 2
    return max(1, round(min(width, height) / reduction))


def windows(picture: Picture) -> Iterator[tuple[Box, Picture]]:
    """The windows of a picture that was read at its `finest_side`, with their boxes in the file.

    Those that are mostly without data are left out.
    """
    while True:
        height, width = picture.pixels.shape[:2]
        for top in _starts(height):
            for left in _starts(width):
                part = picture.part(Box(left, top, min(SIDE, width), min(SIDE, height)))
                if part.valid is None or part.valid.mean() >= _MIN_VALID_SHARE:
                    yield part.source, part
        if min(width, height) < 2 * SIDE or max(width, height) < 3 * SIDE:
            return
        picture = picture.scaled(0.5)


def reductions(picture: Picture, *, stretched: bool = False) -> list[float]:
    """The scales at which a query can be seen, finest first, in its file's pixels to one.

    With `stretched` there are also rough ones: enlarged, or of very few pixels.
    """
    shorter, available = min(picture.source[2:]), min(picture.pixels.shape[:2])
    min_side, max_side, first = float(_MIN_QUERY_SIDE), _MAX_ENLARGEMENT * available, 0
    if stretched:
        min_side /= 2
        max_side = max(max_side, min(_MAX_STRETCH * available, _MAX_STRETCHED_SIDE))
        first = -2 * round(math.log2(_MAX_STRETCH))
    steps = (2 ** (half_octaves / 2) for half_octaves in range(first, 40))
    return [step for step in steps if min_side <= shorter / step <= max_side]


def rescaled(picture: Picture, reduction: float, longest: int = SIDE) -> Picture:
    """A query's centre at one of its `reductions`."""
    picture = picture.trimmed(2)
    side = min(picture.source[2:]) / reduction
    min_side = 2 * _STEP if side >= _MIN_QUERY_SIDE else _STEP
    scale = max(side, min_side) / min(picture.pixels.shape[:2])
    return _centre(picture.scaled(scale), longest)


def zoomed(picture: Picture) -> Iterator[Picture]:
    """A query's centre as it would look from farther away, and from closer."""
    picture = picture.trimmed(2)
    side = math.sqrt(math.prod(picture.pixels.shape[:2]))
    for zoom in _ZOOMS:
        yield _centre(picture.scaled(zoom * SIDE / side), SIDE)


def _centre(picture: Picture, longest: int) -> Picture:
    height, width = picture.pixels.shape[:2]
    columns, rows = (min(side // _STEP * _STEP, longest) for side in (width, height))
    return picture.part(Box((width - columns) // 2, (height - rows) // 2, columns, rows))


def _count(length: float) -> int:
    return max(1, math.ceil(length / SIDE - _MAX_UNCOVERED))


def _starts(length: int) -> list[int]:
    return np.linspace(0, max(length - SIDE, 0), _count(length)).round().astype(int).tolist()
