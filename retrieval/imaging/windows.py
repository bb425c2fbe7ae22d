"""Cutting a large image into windows, and showing a query at the scales that they may have.

Windows come at every octave, and a query's looks at every half octave. So whatever the scale of a
match, one look and one window are within a quarter of an octave of each other.
"""

import math
from collections.abc import Iterator

import numpy as np

from retrieval.imaging.picture import Box, Picture

SIDE = 128
LARGEST_WHOLE = 512
"""An image with a longer side than this has windows."""
MOST_AT_ONE_SCALE = 512
_LOOK_SIDES = (60, 272)
_LONGEST_LOOK = 192
_STEP = 32


def has_windows(width: int, height: int) -> bool:
    return max(width, height) > LARGEST_WHOLE and min(width, height) >= SIDE / 2


def finest_side(width: int, height: int) -> int:
    """The shorter side of an image, halved until its windows are few enough."""
    reduction = 1
    while _count(width / reduction) * _count(height / reduction) > MOST_AT_ONE_SCALE:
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
                if part.valid is None or part.valid.mean() >= 0.6:
                    yield part.source, part
        if min(width, height) < 2 * SIDE or max(width, height) < 3 * SIDE:
            return
        picture = picture.scaled(0.5)


def looks(picture: Picture) -> Iterator[tuple[float, Picture]]:
    """A query's centre at several scales, each with how many of the file's pixels make one."""
    picture = picture.trimmed(2)
    shorter = min(picture.source[2:])
    for half_octaves in range(40):
        reduction = 2 ** (half_octaves / 2)
        if _LOOK_SIDES[0] <= shorter / reduction <= _LOOK_SIDES[1]:
            look = picture.scaled(max(shorter / reduction, 64) / min(picture.pixels.shape[:2]))
            height, width = look.pixels.shape[:2]
            columns, rows = (min(n // _STEP * _STEP, _LONGEST_LOOK) for n in (width, height))
            yield (
                reduction,
                look.part(Box((width - columns) // 2, (height - rows) // 2, columns, rows)),
            )


def _count(length: float) -> int:
    return max(1, math.ceil(length / SIDE - 0.25))


def _starts(length: int) -> list[int]:
    return np.linspace(0, max(length - SIDE, 0), _count(length)).round().astype(int).tolist()
