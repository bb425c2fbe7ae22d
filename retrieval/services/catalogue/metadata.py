"""Spreadsheet fields on images."""

import re
from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models.fields.json import KT
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.imaging import scale
from retrieval.models import Collection, Column, Image, Sheet
from retrieval.services.indexing import changes
from retrieval.sheets import grids, joining
from retrieval.sheets.values import Conventions

MAX_BYTES = grids.MAX_BYTES
MAX_COLUMNS = 200
MAX_SUGGESTIONS = 50
_BATCH = 500
_PIXEL_SIZE = re.compile(r"pixel.?(size|width)|(/|per.?)(px|pixel)|\bgsd\b", re.IGNORECASE)


def preview(
    collection: Collection, user: User, name: str, data: bytes, conventions: Conventions
) -> Sheet:
    paths = set(_paths(collection).values())
    known = {column.name: column.kind for column in collection.columns.all()}
    joined = joining.join(data, paths, conventions, known)  # type: ignore[arg-type]
    if len(known.keys() | joined.kinds) > MAX_COLUMNS:
        raise InvalidRequestError(f"A collection can have up to {MAX_COLUMNS} fields.")
    stored = joined._asdict() | {"kinds": list(joined.kinds.items())}
    return collection.sheets.create(uploader=user, name=name[:200], joined=stored)


def likely_pixel_size(sheet: Sheet) -> tuple[str, str]:
    """The column that gives the pixel size, by its heading, and its unit. Empty if none does."""
    if column := sheet.collection.columns.exclude(unit="").first():
        return column.name, column.unit
    by_metres = {metres: unit for unit, metres in scale.UNITS.items()}
    for name, kind in sheet.joined["kinds"]:
        units = [scale.metres_in(word) for word in re.findall(r"[^\W_]+", name)]
        if kind == "number" and _PIXEL_SIZE.search(name) and any(units):
            return name, by_metres[next(filter(None, units))]
    return "", ""


def apply(sheet: Sheet, pixel_size: str | None = None, unit: str = "") -> int:
    """Write a sheet's values, and count its images. Other fields and images keep theirs."""
    collection, kinds, rows = sheet.collection, dict(sheet.joined["kinds"]), sheet.joined["rows"]
    if pixel_size is None:
        pixel_size, unit = likely_pixel_size(sheet)
        pixel_size = pixel_size if pixel_size in kinds else ""
    if pixel_size and (kinds.get(pixel_size) != "number" or unit not in scale.UNITS):
        raise InvalidRequestError("The pixel size needs a column of numbers, and a unit.")
    with changes.lock_collection(collection.pk):
        create = collection.columns.get_or_create
        columns = [create(name=name, defaults={"kind": kind})[0] for name, kind in kinds.items()]
        if [column.kind for column in columns] != list(kinds.values()):
            raise InvalidRequestError("The fields have changed since the preview. Import it again.")
        before = list(collection.columns.exclude(unit="").values_list("name", "unit"))
        # Only one column gives the pixel size. Without a new one, a column of another sheet stays.
        replaced = collection.columns if pixel_size else collection.columns.filter(name__in=kinds)
        replaced.update(unit="")
        collection.columns.filter(name=pixel_size).update(unit=unit)
        rescaled = before != list(collection.columns.exclude(unit="").values_list("name", "unit"))
    paths = _paths(collection)
    ids, count = [pk for pk, path in paths.items() if rescaled or path in rows], 0
    for start in range(0, len(ids), _BATCH):
        batch = _loaded(ids[start : start + _BATCH])
        for image in (image for image in batch if paths[image.pk] in rows):
            new = image.metadata | dict(
                zip((c.key for c in columns), rows[paths[image.pk]], strict=True)
            )
            image.metadata = {key: value for key, value in new.items() if value is not None}
            count += 1
        store(collection, batch)
    sheet.delete()
    return count


def store(collection: Collection, images: Sequence[Image]) -> None:
    """Save images' metadata, with the pixel sizes that follow from it."""
    source, rescaled = collection.columns.exclude(unit="").first(), []
    for image in images:
        given = image.metadata.get(source.key, 0) * scale.UNITS[source.unit] if source else None
        size = scale.plausible(given) or image.original.pixel_size
        if size != image.pixel_size:
            rescaled.append(image.pk)
        image.pixel_size = size
    with changes.lock_collection(collection.pk) as held:
        changes.update_images(images, ["metadata", "pixel_size"])
        if rescaled:
            changes.touch(held, rescaled)


def remove_column(column: Column) -> None:
    collection, key = column.collection, column.key
    column.delete()
    ids = list(collection.images.filter(metadata__has_key=key).values_list("pk", flat=True))
    for start in range(0, len(ids), _BATCH):
        batch = _loaded(ids[start : start + _BATCH])
        for image in batch:
            image.metadata.pop(key, None)
        store(collection, batch)


def suggestions(column: Column) -> list[str]:
    """Some of the values that a text field has."""
    some = column.collection.images.values_list(KT(f"metadata__{column.key}"), flat=True)[:2000]
    return sorted(set(filter(None, some)))[:MAX_SUGGESTIONS]


def remove_old_previews() -> None:
    Sheet.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()


def _paths(collection: Collection) -> dict[int, str]:
    """By image id. With several linked folders, a path starts with its folder's own."""
    roots = dict(collection.linked_folders.values_list("pk", "path"))
    starts = {pk: f"{root}/" for pk, root in roots.items() if len(roots) > 1}
    rows = collection.images.values_list("pk", "link", "path")
    return {pk: starts.get(link, "") + path for pk, link, path in rows}


def _loaded(ids: Sequence[int]) -> list[Image]:
    return list(Image.objects.filter(pk__in=ids).select_related("original"))
