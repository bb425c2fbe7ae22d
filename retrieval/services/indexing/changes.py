"""A collection's row lock, and what is written under it: its counts and its change log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, F

from retrieval.errors import NotFoundError
from retrieval.models import (
    Change,
    Collection,
    Feature,
    FeatureSet,
    Image,
    IndexUpdate,
    Task,
    Windows,
)
from retrieval.services.background import queue, tasks


class CollectionGoneError(NotFoundError):
    pass


@contextmanager
def lock_collection(collection_id: int) -> Iterator[Collection]:
    """A transaction that holds a collection's row. It may be nested."""
    with transaction.atomic():
        collection = Collection.objects.select_for_update().filter(pk=collection_id).first()
        if collection is None:
            raise CollectionGoneError("The collection has been deleted.")
        yield collection


def update_counts(
    collection: Collection, *, gone: Iterable[str] = (), new: Iterable[str] = ()
) -> None:
    """Count images out of the states that they left, and into those that they entered."""
    differences = Counter(new)
    differences.subtract(gone)
    counts = {f"{state}_count": F(f"{state}_count") + by for state, by in differences.items() if by}
    if counts:
        Collection.objects.filter(pk=collection.pk).update(**counts)


def log(collection: Collection, image_ids: Sequence[int], method: str = "") -> None:
    """Record that some images' features changed, for one method or for all."""
    Collection.objects.filter(pk=collection.pk).update(revision=F("revision") + 1)
    collection.refresh_from_db(fields=["revision"])
    Change.objects.create(
        collection=collection, revision=collection.revision, image_ids=image_ids, method=method
    )
    sets = (
        collection.feature_sets.filter(method=method) if method else collection.feature_sets.all()
    )
    # A failed update is retried on a timer, or it would fail again after every batch of an import.
    updates = IndexUpdate.objects.filter(feature_set__in=sets).exclude(state=Task.State.FAILED)
    with queue.muted():  # No one waits for an index update, so the next sweep is soon enough.
        tasks.enqueue(updates)


def touch(collection: Collection, image_ids: Sequence[int]) -> None:
    """Have every index read some images' rows again."""
    collection.feature_sets.update(tail_size=F("tail_size") + len(image_ids))
    log(collection, image_ids)


def update_images(images: Sequence[Image], names: Sequence[str]) -> None:
    """Save some fields of many images. Django's `bulk_update` takes ten times as long."""
    fields: list[Any] = [Image._meta.get_field(name) for name in names]
    columns = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in names)
    rows = [
        [*(f.get_db_prep_save(getattr(image, f.attname), connection) for f in fields), image.pk]
        for image in images
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Image._meta.db_table} SET {columns} WHERE id = %s", rows)


def resize(feature_set_id: int, *, by: int, changed: int) -> None:
    FeatureSet.objects.filter(pk=feature_set_id).update(
        size=F("size") + by, tail_size=F("tail_size") + changed
    )


def drop_features(collection: Collection, image_ids: Sequence[int]) -> None:
    """Take images out of every index of their collection."""
    features = Feature.objects.filter(image__in=image_ids)
    for feature_set_id, lost in features.values_list("feature_set").annotate(Count("pk")):
        resize(feature_set_id, by=-lost, changed=lost)
    Windows.objects.filter(image__in=image_ids).delete()
    if features.delete()[0]:
        log(collection, image_ids)
