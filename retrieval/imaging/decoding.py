"""The one path from a file to a picture, shared by indexing and by queries."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from retrieval.errors import InvalidRequestError, TexsiteError, UnreadableFileError
from retrieval.imaging.colour import to_srgb
from retrieval.imaging.picture import Box, Picture

Source = str | Path | IO[bytes]

WORKING_SIDE = 256
LONGEST_SIDE = 16_384
MAX_PIXELS = 500_000_000
# Pillow would otherwise also open EPS, by running Ghostscript on it.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM")

# Pillow warns above its limit and refuses above twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Header(NamedTuple):
    format: str
    width: int
    height: int


def read_header(source: Source) -> Header:
    """A file's format and upright size, without decoding it."""
    with _opened(source) as image:
        return Header(str(image.format), *_upright_size(image))


def read_picture(source: Source, *, side: int = WORKING_SIDE, crop: Box | None = None) -> Picture:
    """Decode an image, or a box of it, shrunk until its shorter side is at most `side`."""
    with _opened(source) as image:
        width, height = _upright_size(image)
        box = _inside(crop, width, height) if crop else Box(0, 0, width, height)
        scale = min(1, side / min(box[2:]), LONGEST_SIDE / max(box[2:]))
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        ImageOps.exif_transpose(image, in_place=True)
        colour = to_srgb(image)
        x, y = colour.width / width, colour.height / height
        if crop:
            left, top = int(box.x * x), int(box.y * y)
            right, bottom = math.ceil((box.x + box.width) * x), math.ceil((box.y + box.height) * y)
            colour = colour.crop((left, top, min(right, colour.width), min(bottom, colour.height)))
        size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        return _to_picture(colour.resize(size, Image.Resampling.LANCZOS, reducing_gap=3))


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    try:
        with Image.open(source, formats=FORMATS) as image:
            yield image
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
    turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if turned else image.size


def _inside(box: Box, width: int, height: int) -> Box:
    fits = box.x + box.width <= width and box.y + box.height <= height
    if not fits or min(box.x, box.y) < 0 or min(box.width, box.height) < 1:
        raise InvalidRequestError(f"The crop does not lie inside the {width} x {height} image.")
    return box


def _to_picture(image: Image.Image) -> Picture:
    if image.mode != "RGBA":
        return Picture(np.asarray(image.convert("RGB")))
    layers = np.asarray(image)
    pixels, valid = layers[..., :3].copy(), layers[..., 3] >= 128
    if valid.all():
        return Picture(pixels)
    shown = pixels[valid]
    if len(shown) and shown.std(axis=0).max() > 4:
        pixels[~valid] = np.rint(shown.mean(axis=0))
        return Picture(pixels, valid)
    # A drawing in one ink has no texture but its outline, so it is laid on contrasting paper.
    paper = Image.new("RGBA", image.size, "black" if len(shown) and shown.mean() > 160 else "white")
    return Picture(np.asarray(Image.alpha_composite(paper, image).convert("RGB")))
