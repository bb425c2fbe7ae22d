"""Reference points and polygons from a file: places whose true class is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from retrieval.errors import InvalidRequestError
from retrieval.maps.legends import OTHER, MapClass
from retrieval.partition import labels
from retrieval.partition.strokes import Strokes


class Reference(NamedTuple):
    strokes: Strokes
    """Their values are places in `ids`."""
    ids: list[str]
    unmatched: set[str]
    """The file's classes that the map does not have. They count as `OTHER`."""


def read(path: Path, frame: labels.Frame, field: str, classes: dict[int, MapClass]) -> Reference:
    """A class of the file is the map's class of that name or, if it has no name, that number."""
    found = labels.read(path, frame, field)
    by_name = {kind.name.casefold(): kind for kind in classes.values()}
    kinds = [
        by_name.get(one.name.casefold()) if one.name else classes.get(one.number) for one in found
    ]
    unmatched = {
        one.name or str(one.number) for one, kind in zip(found, kinds, strict=True) if not kind
    }
    if found and not any(kinds):
        raise InvalidRequestError(
            f"None of the file's classes ({_listed(sorted(unmatched))}) is one of the map's "
            f"({_listed([kind.name for kind in classes.values()])}). Give them the same names."
        )
    ids = ["", *dict.fromkeys((kind or OTHER).id for kind in kinds)]
    strokes = [
        stroke
        for one, kind in zip(found, kinds, strict=True)
        for shape in _with_points_as_pixels(one.shape)
        for stroke in labels.as_strokes(shape, ids.index((kind or OTHER).id), frame)
    ]
    return Reference(Strokes(strokes), ids, unmatched)


def _with_points_as_pixels(shape: Any) -> Any:
    if shapely.get_dimensions(shape):
        return [shape]
    corners = np.floor(shapely.get_coordinates(shape))
    corners = corners[np.isfinite(corners).all(axis=1)]
    return shapely.box(*corners.T, *(corners + 1).T)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (", …" if len(names) > 8 else "")
