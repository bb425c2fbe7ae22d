"""Which pages of a TIFF hold its picture."""

import copy
from itertools import chain, islice
from typing import Any
from xml.etree import ElementTree

import numpy as np

from retrieval.imaging.bands import RGB

_MAX_LEVELS = 20


def ome_pixels(tiff: Any) -> ElementTree.Element | None:
    """None also if the description lies in a companion file, which is never opened."""
    return ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels") if tiff.is_ome else None


def channels(tiff: Any) -> list[Any]:
    """The first page that is no thumbnail, or the channels that OME and ImageJ declare."""
    first, count, step = tiff.pages.first, 1, 1
    if first.is_reduced:
        others = chain(first.pages or (), islice(tiff.pages, _MAX_LEVELS))
        return [next((page for page in others if not page.is_reduced), first)]
    if (pixels := ome_pixels(tiff)) is not None:
        count = int(pixels.attrib["SizeC"])
        for axis in pixels.attrib["DimensionOrder"][2:].partition("C")[0]:
            step *= int(pixels.attrib[f"Size{axis}"])
    elif tiff.is_imagej:
        count = tiff.imagej_metadata.get("channels", 1)
    if count == 1 or first.samplesperpixel > 1:
        return [first]
    if len(tiff.pages) > step * (count - 1):
        return [tiff.pages[number] for number in range(0, step * count, step)]
    # ImageJ lists only the first page of a large file. The others follow it.
    is_whole = first.dataoffsets[0] + count * first.nbytes <= tiff.filehandle.size
    if tiff.is_imagej and first.is_contiguous and is_whole:
        return [_shifted(first, number * first.nbytes) for number in range(count)]
    return [first]


def channel_colours(tiff: Any, count: int) -> list[str]:
    """Red, green and blue as the file deals them out to its channels, or else in that order."""
    if (pixels := ome_pixels(tiff)) is not None:
        packed = (int(one.get("Color", -1)) for one in pixels.findall("{*}Channel"))
        tints = [list((rgba % 2**32).to_bytes(4)[:3]) for rgba in packed]
    else:
        tints = [table[:, -1] for table in tiff.imagej_metadata.get("LUTs", ())]
    named = [RGB[int(np.argmax(tint))] if np.count_nonzero(tint) == 1 else "" for tint in tints]
    if len(named) == count > 2 and set(RGB) <= set(named):
        return named
    return [*RGB, *[""] * count][:count]


def reduced_levels(tiff: Any, pages: list[Any]) -> list[list[Any]]:
    """A slide's pyramid: below each page, or on the pages that follow. A label has no tiles."""
    full = pages[0]
    levels = [list(level) for level in zip(*(page.pages or () for page in pages), strict=False)]
    if not levels and tiff.is_svs:
        levels = [[page] for page in islice(tiff.pages, 1, _MAX_LEVELS)]

    def is_level(page: Any) -> bool:
        rows = full.imagelength * page.imagewidth / full.imagewidth
        is_alike = (page.dtype, page.samplesperpixel) == (full.dtype, full.samplesperpixel)
        is_bounded = bool(np.prod(segment_size(page)) <= np.prod(segment_size(full)))
        return page.is_tiled and is_alike and is_bounded and abs(page.imagelength - rows) < 2

    return [level for level in levels if all(map(is_level, level))]


def segment_size(page: Any) -> tuple[int, int]:
    """The width and height of a tile or a strip."""
    if page.is_tiled:
        return page.tilewidth, page.tilelength
    return page.imagewidth, min(page.rowsperstrip, page.imagelength)


def _shifted(page: Any, by: int) -> Any:
    later = copy.copy(page)
    later.dataoffsets = tuple(offset + by for offset in page.dataoffsets)
    return later
