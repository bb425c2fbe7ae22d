"""Telling which reader a TIFF needs."""

from typing import IO, Any, Literal

import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from retrieval.errors import UnreadableFileError
from retrieval.imaging import tiff_pages
from retrieval.imaging.tiff_bands import GEOGRAPHIC_TAGS, NO_DATA_TAG

_LIBTIFF = {1, 2, 3, 4, 5, 6, 7, 8, 32766, 32771, 32773, 32809, 32946, 34676, 34677, 34925, 50000}
_GDAL_ALONE = {COMPRESSION.WEBP, COMPRESSION.LERC}
_LAB = {PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB}
_SENSOR_DATA = {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}
_DNG_VERSION = 50706
_LARGE = 100_000_000

Reader = Literal["pillow", "gdal", "tifffile", "libraw"]


def open_tiff(file: IO[bytes]) -> Any:
    """Its pages alone are used. Its series may name other files, which must not be opened."""
    return tifffile.TiffFile(file, name="image", offset=0, _multifile=False)


def reader_for(tiff: Any, *, needs_bands: bool) -> Reader:
    """Pillow is the quickest, GDAL reads by region, and tifffile knows every kind of sample."""
    page = tiff.pages.first
    if _DNG_VERSION in page.tags or any(
        one.photometric in _SENSOR_DATA for one in (page, *(page.pages or ()))
    ):
        return "libraw"
    is_deep, is_planar = page.bitspersample > 8, page.planarconfig == PLANARCONFIG.SEPARATE
    is_plain = not (
        needs_bands
        or {*GEOGRAPHIC_TAGS, NO_DATA_TAG} & set(page.tags.keys())
        or (page.samplesperpixel > 1 and (is_deep or is_planar))
        or page.extrasamples
        or page.dtype in ("int8", "uint32")  # Pillow takes their sign the other way.
        or page.samplesperpixel > (4 if page.photometric == PHOTOMETRIC.SEPARATED else 3)
        or page.imagewidth * page.imagelength > _LARGE
        or page.compression in _GDAL_ALONE
    )
    if page.photometric == PHOTOMETRIC.ITULAB:
        raise UnreadableFileError("Its colours are a fax's ITU Lab. Save it as RGB.")
    if _needs_tifffile(page, is_plain) or tiff_pages.channels(tiff) != [page]:
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            name = getattr(page.compression, "name", page.compression)
            raise UnreadableFileError(f"Texsite cannot read its compression, {name}. Use LZW.")
        return "tifffile"
    return "pillow" if is_plain else "gdal"


def _needs_tifffile(page: Any, is_plain: bool) -> bool:
    is_deep, is_jpeg = page.bitspersample > 8, page.compression in (6, 7)
    if page.compression not in _LIBTIFF | _GDAL_ALONE or (is_jpeg and is_deep):
        return True
    if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,) and page.compression not in _GDAL_ALONE:
        return True
    if 1 < page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE:
        return not GEOGRAPHIC_TAGS & set(page.tags.keys())
    if page.photometric == PHOTOMETRIC.YCBCR:
        return not is_jpeg and not is_plain and page.subsampling in (None, (1, 1))
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return not is_plain
    return page.photometric in _LAB or (page.photometric == PHOTOMETRIC.MINISWHITE and is_deep)
