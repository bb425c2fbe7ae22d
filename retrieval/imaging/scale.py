"""How large a pixel is in the world, where a TIFF says so."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

UNITS = {"pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
_SPELLINGS = {
    "um": "µm",
    "μm": "µm",
    "\\u00b5m": "µm",
    "micron": "µm",
    "microns": "µm",
    "meter": "m",
}
MIN_DPI_PIXEL_SIZE = 1.5e-6
"""Plain resolution tags hold a camera's or a scanner's DPI, which is never finer than this."""

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


class ScaleBar(NamedTuple):
    pixels: float
    label: str


def metres_in(unit: str) -> float | None:
    unit = unit.strip().lower()
    return UNITS.get(_SPELLINGS.get(unit, unit))


def plausible(metres: float | None) -> float | None:
    return metres if metres and 1e-13 < metres < 1e6 else None


def in_units(metres: float) -> str:
    unit = next((u for u in reversed(UNITS) if u != "cm" and metres >= UNITS[u] * 0.9995), "pm")
    return f"{metres / UNITS[unit]:.3g} {unit}"


def scale_bar(pixel_size: float, width: int) -> ScaleBar:
    """A round length of up to a quarter of an image's width."""
    longest = pixel_size * width / 4
    decade = 10 ** math.floor(math.log10(longest))
    metres = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= longest)
    return ScaleBar(metres / pixel_size, in_units(metres))


def microscope_pixel_size(file: IO[bytes]) -> float | None:
    """Metres, from the tags of FEI, Zeiss, OME, ImageJ and slide-scanner TIFFs."""
    import tifffile  # It is slow to load.

    file.seek(0)
    for read in _READERS:
        with suppress(Exception):  # Absent and malformed tags fail in every way.
            if metres := plausible(read(tifffile.TiffFile(file, name="image", offset=0))):
                return metres
    return None


def _zeiss(tiff: Any) -> float:
    tags = tiff.sem_metadata
    _, size, unit = tags.get("ap_image_pixel_size") or tags["ap_pixel_size"]
    return size * metres_in(unit)


def _ome(tiff: Any) -> float:
    pixels = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Pixels")[0].attrib
    return float(pixels["PhysicalSizeX"]) * (metres_in(pixels.get("PhysicalSizeXUnit", "µm")) or 0)


def _plain(tiff: Any) -> float | None:
    page = tiff.pages.first
    metres = {2: 0.0254, 3: 0.01}[page.resolutionunit] / page.resolution[0]
    return metres if metres < MIN_DPI_PIXEL_SIZE else None


_READERS: tuple[Callable[[Any], float | None], ...] = (
    lambda tiff: float(tiff.fei_metadata["Scan"]["PixelWidth"]),
    _zeiss,
    lambda tiff: float(tiff.lsm_metadata["VoxelSizeX"]),
    _ome,
    lambda tiff: metres_in(tiff.imagej_metadata["unit"]) / tiff.pages.first.resolution[0],
    _plain,
)
