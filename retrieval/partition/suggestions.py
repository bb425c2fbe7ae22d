"""Where a painter's next stroke would teach the most."""

import cv2
import numpy as np

from retrieval.partition.result import Result
from retrieval.texture.arrays import Bytes, Floats

PLACES = 5
_BLOCKS = 48
"""Along the longer side of the grid on which places are compared."""
_APART = 5
"""Blocks between two suggestions."""


def next_places(result: Result) -> list[tuple[int, int]]:
    """Pixels, best first: each is the least sure of a wide doubt, away from any stroke."""
    if result.doubt is None:
        return []
    scene, side = result.scene, max(result.scene.grid) // _BLOCKS + 1
    doubt = result.doubt * (scene.valid & (result.painted == 0))
    unpainted = _block_means(result.painted, side) == 0
    gaps = cv2.distanceTransform(unpainted.view(np.uint8), cv2.DIST_L2, 3)
    means = _block_means(doubt, side)
    # With nothing beyond the border, a place there must be more doubtful to be chosen.
    worth = cv2.GaussianBlur(means**2, (0, 0), 1, borderType=cv2.BORDER_CONSTANT)
    worth *= (np.minimum(gaps, 3) + 0.1) * (means > 0)
    places: list[tuple[int, int]] = []
    while worth.any() and len(places) < PLACES:
        top, left = divmod(int(worth.argmax()), worth.shape[1])
        cv2.circle(worth, (left, top), _APART, 0, -1)
        block = doubt[top * side : (top + 1) * side, left * side : (left + 1) * side]
        row, column = divmod(int(block.argmax()), block.shape[1])
        x, y = (int((at + 0.5) * scene.cell) for at in (left * side + column, top * side + row))
        places.append((min(x, scene.width - 1), min(y, scene.height - 1)))
    return places


def _block_means(plane: Bytes, side: int) -> Floats:
    whole = np.pad(plane, [(0, -count % side) for count in plane.shape]).astype(np.float32)
    size = whole.shape[1] // side, whole.shape[0] // side
    return cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
