"""Strokes from other programs: a label image, or polygons with a class field."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from msgspec import structs

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.partition.labels import images, polygons
from retrieval.partition.labels.base import Frame, Label
from retrieval.partition.plans import MAX_CLASSES, Plan, Points, Stroke, Style

__all__ = ["Frame", "Label", "as_strokes", "read", "with_labels"]
_LINE_WIDTH = 3
"""In pixels, for a file of points or lines."""


def with_labels(
    plan: Plan, path: Path, frame: Frame, known: dict[int, Style], field: str = ""
) -> Plan:
    """The plan with a file's strokes added.

    A class in the file joins the `known` class of its name, and otherwise keeps its own number.
    """
    labels = read(path, frame, field)
    numbers, classes = _numbered(labels, known)
    strokes = [
        stroke for label in labels for stroke in as_strokes(label.shape, numbers[label.key], frame)
    ]
    if not strokes:
        raise InvalidRequestError("No label lies on the image. Check the file and its coordinates.")
    return structs.replace(
        plan, mode="paint", strokes=(*plan.strokes, *strokes), classes=plan.classes | classes
    )


def read(path: Path, frame: Frame, field: str = "") -> list[Label]:
    with path.open("rb") as file:
        head = file.read(16)
    if images.recognises(head):
        return images.read(path, frame)
    if polygons.recognises(head):
        return polygons.read(path, frame, field)
    raise UnreadableFileError(
        "Labels must be a PNG or TIFF image, a GeoPackage, GeoJSON or a zipped Shapefile."
    )


def _numbered(
    labels: list[Label], known: dict[int, Style]
) -> tuple[dict[tuple[int, str], int], dict[int, Style]]:
    """Each of the file's classes' number, and the styles of those that are new."""
    kinds = {label.key: label for label in labels}
    if len(kinds) > MAX_CLASSES:
        raise InvalidRequestError(
            f"The labels have {len(kinds):,} classes, and a map can have {MAX_CLASSES}."
        )
    by_name = {style.name.casefold(): number for number, style in known.items()}
    taken, numbers, classes = {*known, *(label.number for label in kinds.values())}, {}, {}
    for key, label in sorted(kinds.items()):
        if not 0 <= label.number <= 255:
            raise InvalidRequestError(
                f"Class numbers run from 1 to 255, and one is {label.number:,}."
            )
        number = by_name.get(label.name.casefold(), 0)
        if not number and not (label.name and label.number in known):
            number = label.number
        numbers[key] = number = number or next(n for n in range(1, 256) if n not in taken)
        taken.add(number)
        if number not in known:
            classes[number] = Style(label.name, label.colour)
    return numbers, classes


def as_strokes(shape: Any, value: int, frame: Frame) -> Iterator[Stroke]:
    if not np.isfinite(shape.bounds).all():
        return
    shape = shape if shape.is_valid else shapely.make_valid(shape, method="structure")
    image = shapely.box(0, 0, frame.width, frame.height)
    for part in shapely.get_parts(shapely.get_parts(shape.intersection(image))):
        if part.geom_type == "Polygon" and not part.is_empty:
            yield Stroke(value, _points(part.exterior), holes=tuple(map(_points, part.interiors)))
        elif not shape.area and not part.is_empty:
            yield Stroke(value, _points(part), _LINE_WIDTH)


def _points(line: Any) -> Points:
    return tuple(map(tuple, shapely.get_coordinates(line).round(2).tolist()))
