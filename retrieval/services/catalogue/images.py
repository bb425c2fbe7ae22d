"""What can be done to stored images."""

from collections.abc import Iterator, Sequence
from itertools import batched

from django.db.models import QuerySet
from django.utils import timezone

from retrieval.models import Collection, Image, Job, Original, Preparation, Task
from retrieval.services.background import tasks
from retrieval.services.indexing import changes, feature_sets

_BATCH = 500


def delete(images: QuerySet[Image]) -> int:
    deleted = 0
    for collection_id, ids in _batches(images):
        with changes.lock_collection(collection_id) as collection:
            _take_out(collection, ids)
            Original.objects.filter(images__in=ids).update(used_at=timezone.now())
            _, counts = Image.with_missing.filter(pk__in=ids).delete()
        deleted += counts.get(Image._meta.label, 0)
    return deleted


def set_missing(collection: Collection, ids: Sequence[int]) -> None:
    """Hide linked images whose files have gone. They keep all that people gave them."""
    for batch in batched(ids, _BATCH):
        with changes.lock_collection(collection.pk) as held:
            _take_out(held, batch)
            Image.objects.filter(pk__in=batch).update(
                state=Image.State.MISSING, missing_since=timezone.now(), error=""
            )


def bring_back(collection: Collection, ids: Sequence[int]) -> None:
    """Have missing images indexed again. The caller holds the collection's lock."""
    count = Image.with_missing.filter(pk__in=ids, state=Image.State.MISSING).update(
        state=Image.State.PENDING, missing_since=None
    )
    changes.update_counts(collection, new=[Image.State.PENDING] * count)
    enqueue(collection, ids)
    tasks.retry(Preparation.objects.filter(original__images__in=ids, state=Task.State.FAILED))


def missing(**conditions: object) -> QuerySet[Image]:
    return Image.with_missing.filter(state=Image.State.MISSING, **conditions)


def extract_again(images: QuerySet[Image]) -> int:
    """Redo the images' thumbnails, measures and features. Ready ones stay searchable meanwhile."""
    count = 0
    for collection_id, ids in _batches(images):
        with changes.lock_collection(collection_id) as collection:
            enqueue(collection, ids)
        count += len(ids)
    return count


def retry(images: QuerySet[Image]) -> int:
    return extract_again(images.filter(state=Image.State.FAILED))


def enqueue(collection: Collection, ids: Sequence[int]) -> None:
    """Have every kept method describe these images. The caller holds the collection's lock."""
    if not ids:
        return
    chosen = Image.objects.filter(pk__in=ids)
    retried = chosen.filter(state=Image.State.FAILED).update(state=Image.State.PENDING, error="")
    changes.update_counts(
        collection, gone=[Image.State.FAILED] * retried, new=[Image.State.PENDING] * retried
    )
    for feature_set in collection.feature_sets.all():
        feature_sets.enqueue(feature_set, chosen)


def _take_out(collection: Collection, ids: Sequence[int]) -> None:
    """Out of the counts, the queue and the indexes."""
    # Locked, so that whoever is adding a tag or a search just now is the one to be refused.
    states = Image.objects.select_for_update().filter(pk__in=ids).values_list("state", flat=True)
    changes.update_counts(collection, gone=states)
    Job.objects.filter(image__in=ids).delete()
    changes.drop_features(collection, ids)


def _batches(images: QuerySet[Image]) -> Iterator[tuple[int, list[int]]]:
    """Ids in short runs of one collection, so that no lock is held for long."""
    for collection_id in list(images.order_by().values_list("collection", flat=True).distinct()):
        ids = list(images.filter(collection=collection_id).values_list("pk", flat=True))
        for batch in batched(ids, _BATCH):
            yield collection_id, list(batch)
