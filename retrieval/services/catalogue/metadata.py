"""Fields on images, and the pixel sizes that follow from them."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from retrieval.imaging import scale
from retrieval.models import Collection, Column, Image
from retrieval.services.indexing import changes

MAX_SUGGESTIONS = 50
_BATCH = 500


def store(collection: Collection, images: Sequence[Image]) -> None:
    """Save images' metadata, with the pixel sizes that follow from it."""
    with changes.lock_collection(collection.pk) as held:
        columns, rescaled = list(held.columns.all()), []
        for image in images:
            column, size = scale_of(image, columns)
            if size != image.pixel_size:
                rescaled.append(image.pk)
            image.scale_column_id, image.pixel_size = column.pk if column else None, size
        changes.update_images(images, ["metadata", "pixel_size", "scale_column_id"])
        if rescaled:
            changes.touch(held, rescaled)


def scale_of(image: Image, columns: Sequence[Column]) -> tuple[Column | None, float | None]:
    """Its pixel size: from the column that last gave it one, or any other, or else its file."""
    for column in sorted(columns, key=lambda column: column.pk != image.scale_column_id):
        value = image.metadata.get(column.key, 0)
        if column.unit and (size := scale.plausible(value * scale.UNITS[column.unit])):
            return column, size
    return None, image.original.pixel_size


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
    for start in range(0, len(ids), _BATCH):
        yield Image.objects.filter(pk__in=ids[start : start + _BATCH]).select_related("original")
