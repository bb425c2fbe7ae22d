"""Decoding a search's examples, with the mask and the pixel size that each has."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Box, Header, Picture, read_header, read_picture
from retrieval.imaging.files import sha256_of
from retrieval.imaging.masks import Areas
from retrieval.models import Collection, Example, Image, Mask, Original
from retrieval.services import originals

DETAILED_SIDE = 1024
"""A query of known scale is also read this finely, to be found at a higher magnification."""


class Specimen(NamedTuple):
    read: Callable[..., Picture]
    """Gives its picture, at the working size or at a `side`."""
    is_crop: bool = False
    pixel_size: float | None = None


def inherited(
    sha256: str, file: Header | Original, collections: Sequence[Collection]
) -> tuple[Areas, float | None]:
    """An outside file's mask and pixel size: those of the stored image that it is, if any.

    Otherwise it gets the masks drawn on images of its very size, which the same instrument made.
    """
    copies = Image.objects.filter(original__sha256=sha256).order_by("pk")
    searched = {collection.pk for collection in collections}
    if twin := next((image for image in copies if image.collection_id in searched), None):
        return twin.mask, twin.pixel_size
    rules = Mask.objects.filter(collection__in=collections, width=file.width, height=file.height)
    return [area for rule in rules for area in rule.areas], file.pixel_size


def of_file(path: str, crop: Box | None, collections: Sequence[Collection]) -> Specimen:
    header = read_header(path)
    with Path(path).open("rb") as file:
        sha256 = sha256_of(file)
    mask, pixel_size = inherited(sha256, header, collections)
    read = lru_cache(partial(read_picture, path, crop=crop, ignore=mask))
    return Specimen(read, bool(crop), pixel_size)


def of_example(example: Example) -> Specimen:
    def read(**size: int) -> Picture:
        try:
            return picture_of(example, example.box, **size)
        except UnreadableFileError as error:
            raise UnreadableFileError(f"{example.name}: {error}") from error

    return Specimen(read, bool(example.crop), example.pixel_size)


def picture_of(subject: Image | Example, box: Box, side: int = 256) -> Picture:
    """A box of an image. The latest are kept, since refining needs the same ones again."""
    mask = tuple(map(tuple, subject.mask))
    return _picture(subject.original.sha256, subject.original, mask, box, side)


@lru_cache(maxsize=16)
def _picture(sha256: str, original: Original, mask: Areas, box: Box, side: int) -> Picture:
    return originals.picture_of(original, side=side, crop=box, ignore=mask)
