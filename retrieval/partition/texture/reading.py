"""One pass over a raster, block by block, that gathers all that its features are made from."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from retrieval.imaging import Box
from retrieval.imaging.raster import Raster
from retrieval.partition import cells
from retrieval.partition.texture import bands, responses
from retrieval.partition.working_copy import Level, blocks
from retrieval.texture.arrays import Bytes, Floats

BLOCK = 1280


class Summaries(NamedTuple):
    """Cell means. Each array starts with rows and columns, on a grid that its comment names."""

    colours: Floats
    """Fine cells: the valid share and RGB."""
    counts: Floats
    """Fine cells: how many pixels join each."""
    bands: Floats
    """Fine cells: from `bands.summarise`."""
    tones: Floats
    """Texture cells: the first of `responses.summarise`."""
    octaves: Floats
    """Texture cells: the second."""
    covers: Floats
    """Cells of `cover_cell` pixels: from `cells.summarise`."""


def cover_cell(cell: int) -> int:
    return max(cell, cells.MIN_CELL)


def read(raster: Raster, folder: Path, cell: int, progress: Callable[[float], object]) -> Summaries:
    """From the working copy in `folder`, for fine cells of `cell` pixels."""
    margin, side = max(responses.MARGIN, 2 * cell), max(BLOCK, 2 * cell)
    unit = max(2 * cell, 2**responses.OCTAVES)
    width, height = (math.ceil(length / unit) * unit for length in (raster.width, raster.height))
    sizes = cell, cell, cell, 2 * cell, 2 * cell, cover_cell(cell)  # in the order of `Summaries`
    wholes: dict[str, Floats] = {}
    boxes = list(blocks(width, height, side, side))
    with Level(folder, 0) as source, ThreadPoolExecutor(1) as helper:
        for done, box in enumerate(boxes, 1):
            layers = source.read(box, margin)
            texture = helper.submit(responses.summarise, layers, 2 * cell)
            fine = _fine_summaries(raster, box, layers, margin, cell)
            covers = np.moveaxis(cells.summarise(layers, cover_cell(cell)), 0, -1)
            parts = Summaries(*fine, *texture.result(), covers)
            for name, part, size in zip(Summaries._fields, parts, sizes, strict=True):
                rim, place = margin // size, Box(*(number // size for number in box))
                if name not in wholes:
                    shape = height // size + 2 * rim, width // size + 2 * rim, *part.shape[2:]
                    wholes[name] = np.zeros(shape, np.float32)
                whole = wholes[name]
                if name == "counts":  # A pixel at a block's edge may join a cell of the next.
                    whole[Box(place.x, place.y, *part.shape[::-1]).slices] += part
                else:
                    whole[rim:, rim:][place.slices] = part[rim:-rim, rim:-rim]
            progress(done / len(boxes))
    return Summaries(
        *(
            whole[margin // size :, margin // size :][
                : math.ceil(raster.height / size), : math.ceil(raster.width / size)
            ]
            for whole, size in zip(wholes.values(), sizes, strict=True)
        )
    )


def _fine_summaries(
    raster: Raster, box: Box, layers: Bytes, margin: int, cell: int
) -> tuple[Floats, Floats, Floats]:
    colours = cells.mean_colours(layers, cell)
    counts = cells.pixel_counts(layers, margin, cell, colours)
    inside, valid = raster.box.overlap(box), layers[margin:-margin, margin:-margin, 3] > 0
    assert inside
    rim = margin // cell
    hidden = np.pad(bands.summarise(raster, inside, valid, cell), [(rim, rim), (rim, rim), (0, 0)])
    return np.moveaxis(colours, 0, -1), counts, hidden
