"""Opening a file by its content, with the reader that it needs."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, NamedTuple

from PIL import Image, PngImagePlugin, UnidentifiedImageError

from retrieval.errors import UnreadableFileError
from retrieval.imaging import bitmaps, camera_raw, jpeg_xl, sidecars
from retrieval.imaging.band_raster import BandRaster
from retrieval.imaging.bands import Bands
from retrieval.imaging.damage import MAX_PIXELS, damage_explained
from retrieval.imaging.orientation import Orientation
from retrieval.imaging.raster import Raster, Rendering
from retrieval.imaging.sidecars import Extras

# Pillow would otherwise also open EPS, by running Ghostscript on it.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")
TIFF_SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]")
_JP2_SIGNATURE = b"\0\0\0\x0cjP  "
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# Pillow warns above its limit and refuses above twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Photoshop's history alone can pass the usual megabyte.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = 256 * 1024**2


class Accompanied(NamedTuple):
    file: IO[bytes]
    extras: Extras


Source = str | Path | IO[bytes] | Accompanied
"""A path brings along the sidecars that lie beside it."""


@contextmanager
def accompanied(source: Source) -> Iterator[Accompanied]:
    if isinstance(source, str | Path):
        with damage_explained():
            file = Path(source).open("rb")  # noqa: SIM115
        with file:
            yield Accompanied(file, sidecars.beside(Path(source)))
    else:
        yield source if isinstance(source, Accompanied) else Accompanied(source, Extras())


@contextmanager
def opened(source: Source, rendering: Rendering | None = None) -> Iterator[Image.Image | Raster]:
    with accompanied(source) as (file, extras), ExitStack() as stack:
        rendering = rendering or Rendering()
        with damage_explained():
            found = _open(file, bool(rendering.bands) or extras.changes_pixels, stack)
        if isinstance(found, Image.Image) and extras.changes_pixels:
            found = bitmaps.BitmapBands(found)
        if isinstance(found, Bands):
            mask = _with_gdal(extras.mask, "TIFF", stack) if extras.mask else None
            yield BandRaster(found, rendering, extras, mask)
        else:
            yield found


def _open(file: IO[bytes], needs_bands: bool, stack: ExitStack) -> Image.Image | Bands:
    file.seek(0)
    head = file.read(16)
    if camera_raw.SIGNATURE.match(head):
        return camera_raw.open_raw(file)
    if jpeg_xl.SIGNATURE.match(head):
        return jpeg_xl.open_jpeg_xl(file)
    if TIFF_SIGNATURE.match(head):
        return _open_tiff(file, needs_bands, stack)
    if head.startswith(_JP2_SIGNATURE):
        bands = _with_gdal(_path_or_bytes(file), "JPEG2000", stack)
        if needs_bands or bands.georeference or bands.depth != "uint8" or len(bands.kinds) > 3:
            return bands
    return _with_pillow(file)


def _open_tiff(file: IO[bytes], needs_bands: bool, stack: ExitStack) -> Image.Image | Bands:
    from tifffile import PHOTOMETRIC  # It is slow to load.

    from retrieval.imaging import tiff_bands, tiffs

    tiff = stack.enter_context(tiffs.open_tiff(file))
    reader, page = tiffs.reader_for(tiff, needs_bands=needs_bands), tiff.pages.first
    if reader == "libraw":
        return camera_raw.open_raw(file)
    if reader == "pillow":
        with suppress(UnidentifiedImageError):  # It has no mode for some kinds of sample.
            return _with_pillow(file)
    bands = (
        tiff_bands.TiffBands(tiff)
        if reader == "tifffile"
        else _with_gdal(_path_or_bytes(file), "TIFF", stack)
    )
    if page.photometric != PHOTOMETRIC.SEPARATED:  # Inks have been through it already.
        bands.profile = page.iccprofile
    if not (bands.georeference and bands.georeference.crs):  # A map is shown as it is stored.
        bands.orientation = Orientation(page.tags.valueof("Orientation"))
    return bands


def _with_gdal(source: Path | bytes, format: str, stack: ExitStack) -> Bands:
    from retrieval.imaging.gdal import open_bands  # GDAL is slow to load.

    return stack.enter_context(open_bands(source, format))


def _with_pillow(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        file.seek(4)
        if file.read(8) not in [b"ftyp" + brand for brand in _HEIF_BRANDS]:
            raise
    if not find_spec("pillow_heif"):
        raise UnreadableFileError(
            "This is a HEIC image, which needs the “heic” extra. In the Texsite folder, run "
            "“make heic”, then restart the site."
        )
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def _path_or_bytes(file: IO[bytes]) -> Path | bytes:
    with suppress(OSError, TypeError, AttributeError):
        if os.path.samestat(os.fstat(file.fileno()), (path := Path(file.name)).stat()):
            return path.resolve()
    file.seek(0)
    return file.read()
