"""Fields on images, and the pixel sizes that follow from them."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple, cast

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from retrieval.errors import InvalidRequestError
from retrieval.imaging import scale
from retrieval.imaging.decoding import GEOREFERENCE
from retrieval.models import Collection, Column, Image
from retrieval.services import edits
from retrieval.services.indexing import changes
from retrieval.sheets.cells import MAX_COLUMNS
from retrieval.sheets.values import Conventions, Kind, UnclearCellError, Value, read_column

MAX_SUGGESTIONS = 50
MAX_NAME_LENGTH, MAX_TYPED_LENGTH = 100, 2000
_BATCH = 500
_STORED = ("metadata", "pixel_size", "given_pixel_size", "scale_column_id", "sidecar_scale")


class Edit(NamedTuple):
    name: str
    """An unknown one becomes a text field."""
    text: str
    """Empty to clear the field."""
    seen: str | None = None
    """The value that its author was shown."""


def store(collection: Collection, images: Sequence[Image]) -> None:
    """Save images' metadata, with the pixel sizes that follow from it."""
    with changes.lock_collection(collection.pk) as held:
        columns, rescaled = list(held.columns.all()), []
        for image in images:
            column, size = scale_of(image, columns)
            if size != image.pixel_size:
                rescaled.append(image.pk)
            image.scale_column_id, image.pixel_size = column.pk if column else None, size
        changes.update_images(images, _STORED)
        if rescaled:
            changes.touch(held, rescaled)


def scale_of(image: Image, columns: Sequence[Column]) -> tuple[Column | None, float | None]:
    """Its pixel size: by hand, from the column that last gave it one or another, or its files."""
    if image.given_pixel_size:
        return None, image.given_pixel_size
    for column in sorted(columns, key=lambda column: column.pk != image.scale_column_id):
        value = image.metadata.get(column.key, 0)
        if (
            column.unit
            and not isinstance(value, str)
            and (size := scale.plausible(value * scale.UNITS[column.unit]))
        ):
            return column, size
    return None, image.own_scale[0]


def set_pixel_size(collection: Collection, images: QuerySet[Image], metres: float | None) -> int:
    """By hand, or with None no longer so. Returns for how many, since a map keeps its own."""
    count = 0
    for batch in in_batches(list(images.values_list("pk", flat=True))):
        with changes.lock_collection(collection.pk):
            unplaced = [image for image in batch if image.own_scale[1] != GEOREFERENCE]
            for image in unplaced:
                image.given_pixel_size = metres
            store(collection, unplaced)
        count += len(unplaced)
    if not count:
        raise InvalidRequestError("Choose an image without a georeference, which sets its scale.")
    return count


def parse(column: Column, text: str) -> Value:
    """One value of a field, as a person typed it."""
    decimal = Conventions().inferred_from([[text]]).decimal or "."
    kind = cast(Kind, column.kind)
    try:
        return read_column("", {0: text}, Conventions(decimal), kind, column.symbol).values[0]
    except (InvalidRequestError, KeyError) as error:
        sample = "2.5" if kind == "number" else "2027-01-31"
        raise InvalidRequestError(f"“{column}” needs a {kind}, such as {sample}.") from error


def column_named(collection: Collection, name: str) -> Column | None:
    wanted = Image.folded(" ".join(name.split()))
    return next(
        (c for c in collection.columns.all() if Image.folded(" ".join(c.name.split())) == wanted),
        None,
    )


def edit(image: Image, wanted: Sequence[Edit]) -> None:
    """Set fields by hand: all of them, or none."""
    with changes.lock_collection(image.collection_id) as collection:
        row = Image.objects.filter(pk=image.pk)
        for name, text, seen in wanted:
            if not (text.strip() or column_named(collection, name)):
                continue
            column = column_named(collection, name) or _new_column(collection, name)
            current = row.get().field_texts.get(column.name, "").split()
            if current != text.split():  # Or it is the same request again, after a lost answer.
                edits.check(f"“{column}”", None if seen is None else seen.split(), current)
                set_values(column, row, text)


def _new_column(collection: Collection, name: str) -> Column:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidRequestError(f"Give the field a name of up to {MAX_NAME_LENGTH} characters.")
    if collection.columns.count() >= MAX_COLUMNS:
        raise InvalidRequestError(f"A collection can have up to {MAX_COLUMNS} fields.")
    return collection.columns.create(name=name, kind=Column.Kind.TEXT)


def set_values(column: Column, images: QuerySet[Image], text: str) -> None:
    """Give a few images one value, or with no text none."""
    if len(text := text.strip()) > MAX_TYPED_LENGTH or "\0" in text:
        raise InvalidRequestError(f"A value may be text of up to {MAX_TYPED_LENGTH:,} characters.")
    value = {column.key: parse(column, text)} if text else {}
    with changes.lock_collection(column.collection_id) as collection:
        found = list(images.select_related("original"))
        for image in found:
            image.metadata.pop(column.key, None)
            image.metadata |= value
        store(collection, found)


def set_kind(column: Column, kind: str, conventions: Conventions) -> None:
    """Read a field's values again as text, numbers or dates. If one is none, nothing changes."""
    with changes.lock_collection(column.collection_id) as collection:
        holders = Image.with_missing.filter(collection=collection, metadata__has_key=column.key)
        images = list(holders.select_related("original").order_by("pk"))
        stored = {image.pk: image.metadata.pop(column.key) for image in images}
        cells = {pk: column.text(one) if column.symbol else one for pk, one in stored.items()}
        try:
            conventions = conventions.inferred_from([cells.values()])
            read = read_column(column.name, cells, conventions, cast(Kind, kind))
        except UnclearCellError as error:
            raise InvalidRequestError(
                f"{holders.get(pk=error.row).path}: {error.reason}"
            ) from error
        for image in images:
            if image.pk in read.values:
                image.metadata[column.key] = read.values[image.pk]
        column.kind, column.symbol = kind, read.symbol
        column.unit = column.unit if kind == Column.Kind.NUMBER else ""
        column.save()
        for batch in batched(images, _BATCH):
            store(collection, batch)


def remove_column(column: Column) -> None:
    collection, key = column.collection, column.key
    column.delete()
    ids = list(collection.images.filter(metadata__has_key=key).values_list("pk", flat=True))
    for batch in in_batches(ids):
        with changes.lock_collection(collection.pk):
            images = list(batch)
            for image in images:
                image.metadata.pop(key, None)
            store(collection, images)


def suggestions(column: Column) -> list[str]:
    """Some of the values that a text field has."""
    some = column.collection.images.values_list(KT(f"metadata__{column.key}"), flat=True)[:2000]
    return sorted(set(filter(None, some)))[:MAX_SUGGESTIONS]


def in_batches(ids: Sequence[int]) -> Iterator[QuerySet[Image]]:
    """To be read under the collection's lock, so that a write overwrites no other."""
    for batch in batched(ids, _BATCH):
        yield Image.objects.filter(pk__in=batch).select_related("original")
