"""Finding where a picture was cut out of a large image, by template matching.

Texture tells what a patch is like, but not which of many like places it came from. So each large
image keeps a small grey overview, in which a cut-out at the same scale and angle is looked up.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retrieval.imaging.picture import Box, Picture
from retrieval.texture.arrays import LUMA, Bytes, Floats

REDUCTION = 4
"""Of the overview against the finest windows."""
# Chosen with benchmarks.patches.
_MIN_SIDE, _MAX_SIDE = 12, 32
"""Of a template, in pixels of the overview."""
_BLUR = 0.7
_CANDIDATES = 300
_ROUNDING = 0.5
_MAX_RESIDUAL = 0.15
"""The share of its variance by which a cut-out may differ from its place."""


def overview(finest: Picture) -> bytes:
    """A PNG of a picture that was read at its finest side."""
    return cv2.imencode(".png", _reduced(_grey(finest)).round().astype(np.uint8))[1].tobytes()


def decoded(png: bytes) -> Bytes:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


def locate(cutout: Picture, overview: Bytes, shown: Box, scale: float) -> Box | None:
    """Where in an image a cut-out lies, if it does.

    The overview is of the box `shown`, whose finest windows have `scale` pixels to the file's one.
    """
    templates = _templates(cutout, scale)
    if templates is None or min(overview.shape) < templates.shape[1]:
        return None
    levels = overview.astype(np.float32)
    rows, columns = _likely_places(levels, templates.mean(axis=0))
    patches = sliding_window_view(levels, templates.shape[1:])[rows, columns]
    ours, theirs = (np.reshape(some - 128, (len(some), -1)) for some in (templates, patches))
    residuals = (theirs**2).sum(axis=1)[:, None] - 2 * theirs @ ours.T + (ours**2).sum(axis=1)
    best, offset = np.unravel_index(residuals.argmin(), residuals.shape)
    if not _is_the_same(templates[offset], patches[best]):
        return None
    x, y = (np.array([columns[best], rows[best]]) + templates.shape[1] / 2) * REDUCTION / scale
    _, _, width, height = cutout.source
    return Box(round(shown.x + x - width / 2), round(shown.y + y - height / 2), width, height)


def _is_the_same(template: Floats, patch: Floats) -> bool:
    """One strong edge can match by itself, so the typical pixel must match too."""
    residual = template - patch
    detail = np.median(np.abs(template - cv2.blur(template, (3, 3))))
    fits_in_detail = np.median(np.abs(residual)) <= max(detail, _ROUNDING)
    return bool(fits_in_detail and np.square(residual).mean() < _MAX_RESIDUAL * template.var())


def _templates(cutout: Picture, scale: float) -> Floats | None:
    """(16, n, n): its centre as the overview would show it, for each offset from that grid."""
    square = cutout.trimmed(1)
    finest_side = scale * min(cutout.source[2:])
    side = min(int(finest_side) // REDUCTION - 1, _MAX_SIDE)
    if side < _MIN_SIDE or finest_side > REDUCTION * len(square.pixels):
        return None
    grey = _grey(square.scaled(finest_side / len(square.pixels)))
    start, length = (len(grey) - REDUCTION * (side + 1)) // 2, REDUCTION * side
    offsets = range(start, start + REDUCTION)
    return np.array(
        [_reduced(grey[y : y + length, x : x + length]) for y in offsets for x in offsets]
    )


def _likely_places(levels: Floats, template: Floats) -> tuple[np.ndarray, ...]:
    """The rows and columns where a template fits best. Blurring lets it lie between pixels."""
    blurred = (cv2.GaussianBlur(one - 128, (0, 0), _BLUR) for one in (levels, template))
    differences = cv2.matchTemplate(*blurred, cv2.TM_SQDIFF)
    count = min(_CANDIDATES, differences.size)
    best = np.argpartition(differences, count - 1, axis=None)[:count]
    return np.unravel_index(best, differences.shape)


def _grey(picture: Picture) -> Floats:
    return picture.pixels.astype(np.float32) @ LUMA


def _reduced(grey: Floats) -> Floats:
    rows, columns = (max(1, side // REDUCTION) for side in grey.shape)
    whole_cells = grey[: rows * REDUCTION, : columns * REDUCTION]
    return cv2.resize(whole_cells, (columns, rows), interpolation=cv2.INTER_AREA)
