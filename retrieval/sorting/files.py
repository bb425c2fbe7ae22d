"""Describing a file in a worker process."""

from pathlib import Path

from retrieval.errors import UnreadableFileError
from retrieval.imaging import read_header, read_picture
from retrieval.imaging.masks import Area
from retrieval.methods import get_method
from retrieval.texture.arrays import Floats

MasksBySize = dict[tuple[int, int], list[Area]]
"""The areas to ignore in pictures of a width and height, which one instrument made."""


def describe_file(name: str, masks: MasksBySize, path: Path) -> Floats | str:
    """Its features by the method of that name, or else why it cannot be read."""
    try:
        header = read_header(path) if masks else None
        areas = masks.get((header.width, header.height), []) if header else []
        picture = read_picture(path, ignore=areas)
    except UnreadableFileError as error:
        return str(error)
    return get_method(name).describe([picture])[0]
