"""The one path from a file to a picture, shared by indexing and by queries."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from retrieval.errors import InvalidRequestError, TexsiteError, UnreadableFileError
from retrieval.imaging import masks
from retrieval.imaging.colour import to_srgb
from retrieval.imaging.picture import Box, Picture
from retrieval.imaging.raster import PictureRaster, Raster, Rendering
from retrieval.imaging.scale import microscope_pixel_size, plausible

Source = str | Path | IO[bytes]

WORKING_SIDE = 256
LONGEST_SIDE = 16_384
MAX_PIXELS = 500_000_000
# Pillow would otherwise also open EPS, by running Ghostscript on it.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")
_GEOGRAPHIC_TAGS = {33550, 34264, 34735, 42113}  # pixel scale, transform, CRS keys, no-data
_LARGE = 100_000_000

# Pillow warns above its limit and refuses above twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Header(NamedTuple):
    format: str
    width: int
    height: int
    pixel_size: float | None = None
    """Metres."""


def read_header(source: Source) -> Header:
    """A file's format, upright size and pixel size, without decoding it."""
    with _file(source) as file, _opened(file) as image:
        if isinstance(image, Raster):
            size = image.width, image.height
            return Header("TIFF", *size, _ground_pixel_size(image) or microscope_pixel_size(file))
        size = _upright_size(image)
        is_tiff = image.format == "TIFF"
        return Header(str(image.format), *size, microscope_pixel_size(file) if is_tiff else None)


def read_band_count(source: Source) -> int:
    """How many bands of a TIFF there are to choose from. 0 for an ordinary picture."""
    with _opened(source) as image:
        return image.band_count if isinstance(image, Raster) else 0


def read_picture(
    source: Source,
    *,
    side: int = WORKING_SIDE,
    crop: Box | None = None,
    ignore: masks.Areas = (),
    for_display: bool = False,
) -> Picture:
    """Decode an image, or a box of it, shrunk until its shorter side is at most `side`.

    The areas to `ignore` do not count for contrast. Unless it is `for_display`, they are also cut
    off where they are margins, and count as no texture elsewhere.
    """
    with _opened(source) as image:
        size = (image.width, image.height) if isinstance(image, Raster) else _upright_size(image)
        hidden = () if for_display else ignore
        box = _part_to_read(crop, hidden, *size)
        scale = min(1, side / min(box[2:]), LONGEST_SIDE / max(box[2:]))
        if isinstance(image, Raster):
            image.ignore = ignore
            # Averaging does the bulk, and the same filter as for other formats does the rest.
            colour = Image.fromarray(image.read(box, _scaled(box, min(1, 3 * scale))))
        else:
            colour = _decode(image, box, scale, ignore)
        shrunk = colour.resize(_scaled(box, scale), Image.Resampling.LANCZOS, reducing_gap=3)
    picture = replace(_to_picture(shrunk), box=box)
    if not hidden:
        return picture
    part = np.array([box.x, box.y, box.x + box.width, box.y + box.height]) / (size * 2)
    # Resampling has smeared what was there over a rim of pixels.
    return picture.only(masks.counted(hidden, picture.pixels.shape, part.tolist(), rim=2))


@contextmanager
def open_raster(source: Source, rendering: Rendering | None = None) -> Iterator[Raster]:
    """An image at full size. A large TIFF is read as needed; other formats are decoded whole."""
    with _opened(source, rendering) as image:
        if isinstance(image, Raster):
            raster = image
        elif rendering and rendering.bands:
            raise InvalidRequestError("Bands can be chosen only in a TIFF.")
        else:
            raster = PictureRaster(_to_picture(_decode(image, Box(0, 0, *_upright_size(image)), 1)))
            image.close()
        yield raster


def _decode(image: Image.Image, box: Box, scale: float, ignore: masks.Areas = ()) -> Image.Image:
    """The box, upright and in sRGB, at no less than `scale` times its size."""
    width, height = _upright_size(image)
    with _damage_explained():
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        ImageOps.exif_transpose(image, in_place=True)
        colour = to_srgb(image, ignore)
    if box[2:] == (width, height):
        return colour
    x, y = colour.width / width, colour.height / height
    right, bottom = math.ceil((box.x + box.width) * x), math.ceil((box.y + box.height) * y)
    corner = min(right, colour.width), min(bottom, colour.height)
    return colour.crop((int(box.x * x), int(box.y * y), *corner))


def _scaled(box: Box, scale: float) -> tuple[int, int]:
    return max(1, round(box.width * scale)), max(1, round(box.height * scale))


@contextmanager
def _file(source: Source) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if isinstance(source, str | Path):
            with _damage_explained():
                source = stack.enter_context(Path(source).open("rb"))
        yield source


@contextmanager
def _opened(source: Source, rendering: Rendering | None = None) -> Iterator[Image.Image | Raster]:
    with _file(source) as file:
        with _damage_explained():
            image = None if _needs_gdal(file, rendering) else Image.open(file, formats=FORMATS)
        if image is None:
            from retrieval.imaging.geotiff import open_geotiff  # GDAL is slow to load.

            with open_geotiff(_path_or_bytes(file), rendering) as raster:
                yield raster
        else:
            yield image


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


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (TexsiteError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise UnreadableFileError(
            "This is not an image that Texsite reads "
            "(JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP, JPEG 2000 or PNM)."
        ) from error
    except Image.DecompressionBombError as error:
        raise UnreadableFileError(
            f"The image is larger than the limit of {MAX_PIXELS // 10**6} megapixels."
        ) from error
    except Exception as error:  # Pillow's decoders report damage with many exception types.
        if isinstance(error, OSError) and error.filename:
            raise UnreadableFileError(f"The file cannot be opened: {error.strerror}.") from error
        raise UnreadableFileError(f"The image is damaged or cut short: {error}.") from error


def _upright_size(image: Image.Image) -> tuple[int, int]:
    if image.format == "TIFF":  # Pillow already gives a TIFF's size upright.
        return image.size
    # The base class's getexif reads the header alone; the PNG plugin's decodes the whole image.
    with _damage_explained():
        turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if turned else image.size


def _part_to_read(crop: Box | None, ignore: masks.Areas, width: int, height: int) -> Box:
    whole = Box(0, 0, width, height)
    if crop and not whole.holds(crop):
        raise InvalidRequestError(f"The crop does not lie inside the {width} x {height} image.")
    if part := (masks.without_margins(ignore, width, height) or whole).overlap(crop or whole):
        return part
    raise InvalidRequestError("The crop lies in an area that is ignored.")


def _ground_pixel_size(raster: Raster) -> float | None:
    if raster.georeference is None:
        return None
    from retrieval.imaging.ground import Ground

    ground = Ground(raster.georeference, raster.width, raster.height)
    centre = np.array([[raster.width], [raster.height]]) / 2
    return plausible(float(ground.pixel_areas(*centre).item()) ** 0.5)


def _to_picture(image: Image.Image) -> Picture:
    if image.mode != "RGBA":
        return Picture(np.asarray(image.convert("RGB")))
    picture = Picture.from_layers(np.asarray(image))
    if picture.valid is None:
        return picture
    shown = picture.pixels[picture.valid]
    if len(shown) and np.ptp(shown, axis=0).max() > 12:
        return picture
    # A drawing in one ink has no texture but its outline, so it is laid on contrasting paper.
    paper = Image.new("RGBA", image.size, "black" if len(shown) and shown.mean() > 160 else "white")
    return Picture(np.asarray(Image.alpha_composite(paper, image).convert("RGB")))
