"""Saying why a file will not open."""

from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, UnidentifiedImageError

from retrieval.errors import TexsiteError, UnreadableFileError

MAX_PIXELS = 500_000_000
"""Of an image that is decoded whole."""
NOT_AN_IMAGE = (
    "This is not an image that Texsite reads "
    "(JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP, JPEG 2000, JPEG XL, PNM or camera RAW)."
)
DAMAGED = "The image is damaged or cut short."
TOO_LARGE = f"The image is larger than the limit of {MAX_PIXELS // 10**6} megapixels."


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except TexsiteError, MemoryError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableFileError(NOT_AN_IMAGE) from error
    except Image.DecompressionBombError as error:
        raise UnreadableFileError(TOO_LARGE) from error
    except Exception as error:  # Decoders report damage with many exception types.
        if isinstance(error, OSError) and error.filename:
            raise UnreadableFileError(f"The file cannot be opened: {error.strerror}.") from error
        raise UnreadableFileError(DAMAGED) from error
