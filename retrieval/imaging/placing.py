"""A georeference from what files give: a transform, control points, or parts of several."""

from collections.abc import Sequence

import numpy as np

from retrieval.imaging.orientation import Orientation
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference

UNNAMED_SYSTEM = 'LOCAL_CS["No named system",UNIT["unknown",1]]'


def checked(crs: str, transform: Sequence[float]) -> Georeference | None:
    """None for a transform that places nothing."""
    a, b, _, d, e, _ = transform
    is_usable = np.isfinite(transform).all() and a * e != b * d
    return Georeference(crs, tuple(map(float, transform))) if is_usable else None


def fitted(crs: str, points: Sequence[Sequence[float]]) -> Georeference | None:
    """The affine transform nearest to (column, row, x, y) control points, by least squares."""
    tied = np.reshape(points, (-1, 4))
    if len(tied) < 3 or not np.isfinite(tied).all():
        return None
    middle = tied.mean(axis=0)
    pixels, places = np.hsplit(tied - middle, 2)
    slopes, _, rank, _ = np.linalg.lstsq(pixels, places)
    transform = np.column_stack([slopes.T, middle[2:] - middle[:2] @ slopes])
    return checked(crs, transform.ravel().round(12).tolist()) if rank == 2 else None


def upright(place: Georeference, turn: Orientation, width: int, height: int) -> Georeference:
    """The same for the upright picture, which is `width` by `height`."""
    if turn.code == Orientation().code:
        return place
    steps = ((0, 0), (1, 0), (0, 1))
    origin, across, down = (
        np.array(turn.stored(Box(*at, 0, 0), width, height)[:2]) for at in steps
    )
    to_stored = np.vstack([np.column_stack([across - origin, down - origin, origin]), [0, 0, 1]])
    transform = np.reshape(place.transform, (2, 3)) @ to_stored
    return Georeference(place.crs, tuple(transform.ravel().tolist()))
