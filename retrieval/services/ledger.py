"""A collection's counts and change log, which are written under its row lock."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import Count, F

from retrieval.errors import InvalidRequestError
from retrieval.models import Change, Collection, Feature, FeatureSet, Image, Windows

_COUNTS = {state.value: f"{state}_count" for state in Image.State}


class CollectionGoneError(InvalidRequestError):
    pass


@contextmanager
def locked(collection_id: int) -> Iterator[Collection]:
    """A transaction that holds a collection, and saves its counts and revision at the end."""
    with transaction.atomic():
        collection = Collection.objects.select_for_update().filter(pk=collection_id).first()
        if collection is None:
            raise CollectionGoneError("The collection has been deleted.")
        yield collection
        collection.save(update_fields=[*_COUNTS.values(), "revision"])


def count(collection: Collection, *, gone: Iterable[str] = (), new: Iterable[str] = ()) -> None:
    """Count images out of the states that they left, and into those that they entered."""
    changes = Counter(new)
    changes.subtract(gone)
    for state, change in changes.items():
        setattr(collection, _COUNTS[state], getattr(collection, _COUNTS[state]) + change)


def log_change(collection: Collection, image_ids: Sequence[int], method: str = "") -> None:
    collection.revision += 1
    Change.objects.create(
        collection=collection, revision=collection.revision, image_ids=image_ids, method=method
    )


def touch(collection: Collection, image_ids: Sequence[int]) -> None:
    """Have every index read some images' rows again."""
    collection.feature_sets.update(tail_size=F("tail_size") + len(image_ids))
    log_change(collection, image_ids)


def update_images(images: Sequence[Image], names: Sequence[str]) -> None:
    """Save some fields of many images. Django's `bulk_update` takes ten times as long."""
    fields = [Image._meta.get_field(name) for name in names]
    columns = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in names)
    rows = [
        [*(f.get_db_prep_save(getattr(image, f.name), connection) for f in fields), image.pk]  # type: ignore[union-attr]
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
        log_change(collection, image_ids)
