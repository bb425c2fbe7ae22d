"""A saved set as a file, to keep or to take to another site."""

import zlib
from typing import IO, Annotated

import msgspec
import numpy as np

from retrieval.errors import UnreadableFileError
from retrieval.partition import training_sets
from retrieval.partition.methods import get_method
from retrieval.partition.plans import TrainingSet, check_size
from retrieval.partition.recipes import Recipe

ENDING = ".texsite-set.json"
MAX_BYTES = 100 * 1024**2


class SetFile(msgspec.Struct, frozen=True, tag_field="format", tag="texsite-set-1"):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
    recipe: Recipe
    saved: TrainingSet

    def encode(self) -> bytes:
        return msgspec.json.encode(self)


def read(file: IO[bytes]) -> SetFile:
    text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise UnreadableFileError(f"A set's file is at most {MAX_BYTES >> 20} MB.")
    try:
        found = msgspec.json.decode(text.decode("utf-8-sig"), type=SetFile)
        _check(found.saved)
        bands, ranges = found.recipe.rendering.bands, found.recipe.rendering.ranges
        if len(bands) not in (0, 1, 3) or len(ranges) not in (0, len(bands)) or b"\\u0000" in text:
            raise ValueError("its bands or its names are not valid")
    except (ValueError, msgspec.DecodeError, zlib.error, RecursionError) as error:
        raise UnreadableFileError(
            f"This is not a set that Texsite has exported, or it is damaged: {error}."
        ) from error
    get_method(found.recipe.method)
    return found


def _check(saved: TrainingSet) -> None:
    """What its types do not say. Whether its features fit is seen when it meets an image."""
    if not saved.styles or not all(0 < n < 256 and s.colour for n, s in saved.styles.items()):
        raise ValueError("a class has no number or colour")
    if not {0, *saved.styles}.issuperset(training_sets.numbers_in_use(saved)):
        raise ValueError("an example is of no class")
    if len(saved.examples) != len(saved.values) or len(saved.origins) not in (0, len(saved.values)):
        raise ValueError("its lists differ in length")
    if len(saved.examples) > training_sets.MAX_EXAMPLES or not (saved.examples or saved.paintings):
        raise ValueError("it has too many examples, or none")
    if not np.isfinite(np.array(saved.examples, np.float32)).all() or abs(saved.tightness) > 1:
        raise ValueError("a number is out of range")
    if (saved.mode == "paint") != bool(saved.paintings) or (
        saved.mode == "select" and set(saved.styles) != {1}
    ):
        raise ValueError("its examples are not of its kind")
    for painting in saved.paintings.values():
        check_size(painting.strokes)
