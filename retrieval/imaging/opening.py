"""Opening a file by its content, with Pillow or GDAL, and saying why when it will not open."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, cast

from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from retrieval.errors import TexsiteError, UnreadableFileError
from retrieval.imaging.raster import Raster, Rendering

Source = str | Path | IO[bytes]

MAX_PIXELS = 500_000_000
# Pillow would otherwise also open EPS, by running Ghostscript on it.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")
NOT_AN_IMAGE = (
    "This is not an image that Texsite reads "
    "(JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, JPEG 2000 or PNM)."
)
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_GEOGRAPHIC_TAGS = {33550, 34264, 34735, 42113}  # pixel scale, transform, CRS keys, no-data
_LARGE = 100_000_000

# Pillow warns above its limit and refuses above twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def as_file(source: Source) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if isinstance(source, str | Path):
            with damage_explained():
                source = stack.enter_context(Path(source).open("rb"))
        yield source


@contextmanager
def opened(source: Source, rendering: Rendering | None = None) -> Iterator[Image.Image | Raster]:
    with as_file(source) as file:
        with damage_explained():
            image = None if _needs_gdal(file, rendering) else _with_pillow(file)
        if image is None:
            from retrieval.imaging.geotiff import open_geotiff  # GDAL is slow to load.

            with open_geotiff(_path_or_bytes(file), rendering) as raster:
                yield raster
        else:
            yield image


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except (TexsiteError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise UnreadableFileError(NOT_AN_IMAGE) from error
    except Image.DecompressionBombError as error:
        raise UnreadableFileError(
            f"The image is larger than the limit of {MAX_PIXELS // 10**6} megapixels."
        ) from error
    except Exception as error:  # Pillow's decoders report damage with many exception types.
        if isinstance(error, OSError) and error.filename:
            raise UnreadableFileError(f"The file cannot be opened: {error.strerror}.") from error
        raise UnreadableFileError("The image is damaged or cut short.") from error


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


def _needs_gdal(file: IO[bytes], rendering: Rendering | None) -> bool:
    file.seek(0)
    if file.read(4) not in TiffImagePlugin.PREFIXES:
        return False
    try:
        image = Image.open(file, formats=["TIFF"])
    except (UnidentifiedImageError, Image.DecompressionBombError):
        return True
    tags = cast(TiffImagePlugin.TiffImageFile, image).tag_v2
    samples = tags.get(TiffImagePlugin.SAMPLESPERPIXEL, 1)
    depths = tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))
    return bool(
        (rendering and rendering.bands)
        or _GEOGRAPHIC_TAGS & set(tags)
        or (samples > 1 and depths[0] > 8)
        or samples > len(image.getbands())
        or image.width * image.height > _LARGE
    )


def _path_or_bytes(file: IO[bytes]) -> Path | bytes:
    with suppress(OSError, TypeError, AttributeError):
        if os.path.samestat(os.fstat(file.fileno()), (path := Path(file.name)).stat()):
            return path.resolve()
    file.seek(0)
    return file.read()
