"""The pixel sizes that microscopes and their programs write into a TIFF."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from retrieval.imaging.scale import metres_in, plausible
from retrieval.imaging.tiff_pages import ome_pixels

MAX_DPI_PIXEL_SIZE = 1.5e-6
"""Plain resolution tags hold a camera's or a scanner's DPI, which is never finer than this."""
_ZEISS_SCREEN_WIDTH = 1024
_TESCAN, _GATAN_UNIT, _GATAN_SCALE, _WINDOWS_COMMENT = 50431, 65003, 65009, 40092

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def pixel_size(tiff: Any) -> tuple[float | None, str]:
    """Metres, and where they were read."""
    for maker, read in _READERS.items():
        with suppress(Exception):  # Absent and malformed tags fail in every way.
            if metres := plausible(read(tiff, tiff.pages.first)):
                return metres, f"its {maker} tags"
    return None, ""


def _zeiss(tiff: Any, page: Any) -> float:
    """Its plain "Pixel Size" is of the screen, whatever size the image was stored at."""
    metres = {
        name: value[1] * (metres_in(value[2]) or 0)
        for name in ("ap_image_pixel_size", "ap_width", "ap_pixel_size")
        if (value := tiff.sem_metadata.get(name))
    }
    if size := metres.get("ap_image_pixel_size"):
        return size
    width = metres.get("ap_width") or metres["ap_pixel_size"] * _ZEISS_SCREEN_WIDTH
    return width / page.imagewidth


def _ome(tiff: Any, page: Any) -> float:
    pixels: Any = ome_pixels(tiff)
    unit = metres_in(pixels.get("PhysicalSizeXUnit", "µm")) or 0
    return float(pixels.get("PhysicalSizeX")) * unit


def _plain(tiff: Any, page: Any) -> float | None:
    metres = {2: 0.0254, 3: 0.01}[page.resolutionunit] / page.resolution[0]
    return metres if metres < MAX_DPI_PIXEL_SIZE else None


def _number_after(key: str, tag: Any) -> float:
    """In a tag of text or bytes, which may have two bytes a letter."""
    text = tag if isinstance(tag, str) else bytes(tag).decode("latin-1")
    return float(
        re.findall(rf"\b{key} ?= ?([\d.,eE+-]+)", text.replace("\0", ""))[0].replace(",", ".")
    )


_READERS: dict[str, Callable[[Any, Any], float | None]] = {
    "FEI": lambda tiff, _: float(tiff.fei_metadata["Scan"]["PixelWidth"]),
    "Zeiss": _zeiss,
    "Zeiss LSM": lambda tiff, _: float(tiff.lsm_metadata["VoxelSizeX"]),
    "Tescan": lambda _, page: _number_after("PixelSizeX", page.tags[_TESCAN].value),
    "Gatan": lambda _, page: (
        page.tags[_GATAN_SCALE].value * metres_in(page.tags[_GATAN_UNIT].value)
    ),
    "Hitachi": lambda _, page: 1e-9 * _number_after("PixelSize", page.tags[_WINDOWS_COMMENT].value),
    "Aperio": lambda _, page: 1e-6 * _number_after("MPP", page.description),
    "OME": _ome,
    "ImageJ": lambda tiff, page: metres_in(tiff.imagej_metadata["unit"]) / page.resolution[0],
    "resolution": _plain,
}
