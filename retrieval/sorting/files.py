"""Describing a file in a worker process."""

from pathlib import Path
from typing import NamedTuple

from retrieval.errors import UnreadableFileError
from retrieval.imaging import read_header, read_picture
from retrieval.imaging.masks import Area
from retrieval.methods import get_method
from retrieval.texture.arrays import Floats

MasksBySize = dict[tuple[int, int], list[Area]]
"""The areas to ignore in pictures of a width and height, which one instrument made."""


class Described(NamedTuple):
    features: Floats
    augmented: Floats | None


def describe_file(name: str, masks: MasksBySize, path: Path, augment: bool) -> Described | str:
    """By the method of that name, or else why the file cannot be read."""
    try:
        header = read_header(path) if masks else None
        areas = masks.get((header.width, header.height), []) if header else []
        picture = read_picture(path, ignore=areas)
    except UnreadableFileError as error:
        return str(error)
    method = get_method(name)
    [features] = method.describe([picture])
    return Described(features, method.describe_augmented(picture) if augment else None)
