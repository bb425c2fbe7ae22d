"""The pictures that a search starts from: stored images, uploads and local files."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Box, Picture, read_header, read_picture
from retrieval.imaging.decoding import WORKING_SIDE
from retrieval.imaging.files import Entry, clean_name, sha256_of
from retrieval.models import Collection, Example, Image, Mask, Original, Reading
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services.files import originals


def of_image(image: Image, crop: Box | None = None) -> Example:
    return Example(original=image.original, image=image, name=image.path, crop=crop)


def of_upload(entry: Entry, crop: Box | None = None) -> Example:
    """Store a query's file, if it is an image."""
    name = clean_name(entry.name)[-MAX_PATH_LENGTH:]
    try:
        with originals.receive(entry) as arrival:
            [original] = originals.store([arrival])
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{name}: {error}") from error
    return Example(original=original, uploaded=True, name=name, crop=crop)


def of_local_file(path: Path, crop: Box | None = None) -> Example:
    header = read_header(path)
    with path.open("rb") as file:
        original = Original(sha256=sha256_of(file), **header._asdict())
    example = Example(original=original, name=path.name, crop=crop)
    example.local_file = path
    return example


def copy(example: Example, **changes: Any) -> Example:
    """An unsaved copy, with some fields changed."""
    names = ("original", "image", "uploaded", "name", "crop", "mask", "extras", "pixel_size")
    copied = Example(**{name: getattr(example, name) for name in names} | changes)
    copied.local_file = example.local_file
    return copied


def up_to_date(example: Example, collections: Sequence[Collection]) -> Example:
    """A copy with the mask and pixel size of the stored image that it is, or is identical to.

    Any other file gets the masks drawn on images of its very size, which the same instrument made.
    """
    if example.is_gone:
        raise InvalidRequestError(f"The example “{example}” has been deleted.")
    file = example.original
    if image := example.image or _stored_copy(file, collections):
        return copy(example, mask=image.mask, extras=image.extras, pixel_size=image.pixel_size)
    rules = Mask.objects.filter(collection__in=collections, width=file.width, height=file.height)
    areas = [area for rule in rules for area in rule.areas]
    return copy(example, mask=areas, pixel_size=file.pixel_size)


def read(example: Example, side: int = WORKING_SIDE) -> Picture:
    """Its crop, or all of it. An error names the example, since a search may have several."""
    try:
        return picture_of(example, example.box, side)
    except UnreadableFileError as error:
        if example.local_file:  # The command names it.
            raise
        raise UnreadableFileError(f"{example.name}: {error}") from error


def picture_of(subject: Image | Example, box: Box, side: int = WORKING_SIDE) -> Picture:
    """A box of an image. The latest are cached, since refining needs the same ones again."""
    local_file = subject.local_file if isinstance(subject, Example) else None
    return _decoded(subject.reading, local_file, box, side)


@lru_cache(maxsize=16)
def _decoded(reading: Reading, local_file: Path | None, box: Box, side: int) -> Picture:
    if local_file:
        return read_picture(local_file, side=side, crop=box, ignore=reading.mask)
    return originals.picture_of(reading, side=side, crop=box)


def _stored_copy(file: Original, collections: Sequence[Collection]) -> Image | None:
    # Narrowed by hash alone, whose index is far more selective than the collection's.
    copies = Image.objects.filter(original__sha256=file.sha256).order_by("pk")
    searched = {collection.pk for collection in collections}
    return next((image for image in copies if image.collection_id in searched), None)
