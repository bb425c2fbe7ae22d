"""Areas to ignore, such as an info bar or a watermark."""

import math
from collections.abc import Sequence

import numpy as np

from retrieval.imaging.picture import Box
from retrieval.texture.arrays import Mask

Area = Sequence[float]
"""Left, top, right and bottom, as shares of the upright image's sides."""
Areas = Sequence[Area]
_SNAP = 0.02


def area_of(box: Box, width: int, height: int) -> Area:
    """A drawn box as an area. A side that nearly reaches the image's edge is taken to reach it."""
    left, top = (share if share > _SNAP else 0 for share in (box.x / width, box.y / height))
    far = (box.x + box.width) / width, (box.y + box.height) / height
    return [left, top, *(share if share < 1 - _SNAP else 1 for share in far)]


def without_margins(areas: Areas, width: int, height: int) -> Box | None:
    """What is left of an image once the areas that fill a whole side are cut off, if anything.

    Cutting leaves no false edge behind, as filling would.
    """
    low, high = [0.0, 0.0], [1.0, 1.0]
    for _ in areas:  # One margin may lie just inside another.
        for area in areas:
            for along, across in ((0, 1), (1, 0)):
                if area[across] <= low[across] and area[across + 2] >= high[across]:
                    if area[along] <= low[along]:
                        low[along] = max(low[along], area[along + 2])
                    elif area[along + 2] >= high[along]:
                        high[along] = min(high[along], area[along])
    x, y = (
        math.ceil(share * side - 1e-6) for share, side in zip(low, (width, height), strict=True)
    )
    right, bottom = (
        int(share * side + 1e-6) for share, side in zip(high, (width, height), strict=True)
    )
    return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None


def counted(areas: Areas, shape: tuple[int, ...], part: Area = (0, 0, 1, 1), rim: int = 0) -> Mask:
    """Which of (H, W) pixels that show `part` of an image lie over `rim` pixels from every area."""
    valid = np.ones(shape[:2], np.bool_)
    origin, extent = np.array(part[:2]), np.subtract(part[2:], part[:2])
    for area in areas:
        start, end = (np.reshape(area, (2, 2)) - origin) / extent * shape[1::-1]
        if (end > 1e-3).all() and (start < np.array(shape[1::-1]) - 1e-3).all():
            left, top = np.floor(start - rim + 1e-3).clip(0).astype(int)
            right, bottom = np.ceil(end + rim - 1e-3).astype(int)
            valid[top:bottom, left:right] = False
    return valid
