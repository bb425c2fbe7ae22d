"""Label images: a class number at each labelled pixel, and 0 elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.features
import shapely
from rasterio import Affine
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError
from rasterio.windows import Window

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging.gdal import check_limits, environment
from retrieval.partition.labels.base import Frame, Label
from retrieval.partition.working_copy import blocks

MAX_PATCHES = 200_000
_BLOCK_PIXELS = 16_000_000
_PNG, _TIFFS = b"\x89PNG", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_COLOUR = 1 << 24
"""Added to a packed RGB colour, to tell it from a class number."""


def recognises(head: bytes) -> bool:
    return head.startswith((_PNG, *_TIFFS))


def read(path: Path, frame: Frame) -> list[Label]:
    with path.open("rb") as file:
        options = (
            {"driver": "PNG"}
            if file.read(4) == _PNG
            else {"driver": "GTiff", "OVERVIEW_LEVEL": "NONE"}
        )
    try:
        with environment(), rasterio.open(path.resolve(), **options) as dataset:
            check_limits(dataset)
            is_placed = bool(dataset.crs and frame.ground)
            if not (is_placed or frame.is_alone):
                raise InvalidRequestError("Labels for several images need a georeference.")
            if not is_placed and dataset.shape != (frame.height, frame.width):
                raise InvalidRequestError(
                    f"The labels are {dataset.width} x {dataset.height} pixels, and the image is "
                    f"{frame.width} x {frame.height}."
                )
            names = dataset.tags(1)
            labels: list[Label] = []
            for shape, value in _patches(
                dataset, dataset.transform if is_placed else Affine.identity()
            ):
                if len(labels) == MAX_PATCHES:
                    raise InvalidRequestError(f"The labels have over {MAX_PATCHES:,} patches.")
                shape = frame.to_pixels(shape, dataset.crs) if is_placed else shape
                if value >= _COLOUR:
                    labels.append(Label(shape, 0, *[f"#{value - _COLOUR:06x}"] * 2))
                else:
                    labels.append(Label.of(shape, value, names.get(f"CLASS_{value}"), ""))
            return labels
    except RasterioError as error:
        raise UnreadableFileError("The label image is damaged or cut short.") from error


def _patches(dataset: Any, place: Affine) -> Iterator[tuple[Any, int]]:
    rows = max(_BLOCK_PIXELS // dataset.width, 1)
    for box in blocks(dataset.width, dataset.height, dataset.width, rows):
        values = _values(dataset, Window(*box))
        if values.any():
            moved = place @ Affine.translation(box.x, box.y)
            for shape, value in rasterio.features.shapes(values, values != 0, transform=moved):
                yield shapely.geometry.shape(shape), int(value)


def _values(dataset: Any, window: Window) -> Any:
    """Grey levels and palette indices are class numbers. Any other colour is a class of its own."""
    is_rgb = dataset.colorinterp[:3] == (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
    samples = np.nan_to_num(dataset.read([1, 2, 3] if is_rgb else [1], window=window))
    samples *= dataset.dataset_mask(window=window) > 0
    if samples.dtype.kind == "f" and (samples != np.rint(samples)).any():
        raise InvalidRequestError("A label image holds whole class numbers, and this one does not.")
    values = samples.clip(None, min(_COLOUR - 1, samples.max())).astype(np.int32)
    if not is_rgb:
        return values[0]
    red, green, blue = values & 255
    return np.where((red == green) & (red == blue), red, _COLOUR | red << 16 | green << 8 | blue)
