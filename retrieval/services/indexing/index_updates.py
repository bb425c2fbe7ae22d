"""Keeping a set's calibration current, and its index quick to load."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from retrieval.models import FeatureSet, IndexUpdate, Job, Task
from retrieval.services.background import queue, tasks
from retrieval.services.indexing import calibrations, feature_sets, indexes

# Chosen with benchmarks.speed.
MAX_TAIL, TAIL_SHARE = 500, 0.1
"""A new snapshot is saved once this many images, or this share of them, have changed."""
LARGE_SET, LARGE_TAIL_SHARE = 20_000, 0.02
"""A larger set hardly gains from a refit, and each one means reading all its features again. So it
is refitted only when this share of it has changed."""
MAX_BUSY_TAIL, BUSY_TAIL_SHARE, MAX_BUSY_GROWTH = 20_000, 0.04, 200
"""A set that is still being filled is updated early if its tail passes the sum of the first two,
or if it has grown by this factor."""
RETRY_AFTER = timedelta(minutes=2)


def startable(updates: QuerySet[IndexUpdate]) -> QuerySet[IndexUpdate]:
    """Those whose set has no jobs left, or has far outgrown its index."""
    is_idle = ~Exists(Job.objects.filter(feature_set=OuterRef("feature_set")))
    has_grown = Q(feature_set__size__gt=MAX_BUSY_GROWTH * F("size"))
    has_long_tail = Q(
        feature_set__tail_size__gt=MAX_BUSY_TAIL + F("feature_set__size") * BUSY_TAIL_SHARE
    )
    unpaused = updates.filter(feature_set__in=feature_sets.unpaused())
    return unpaused.filter(Q(is_idle) | has_grown | has_long_tail).order_by("pk")


def update_index(task: IndexUpdate, progress: tasks.Progress) -> None:
    feature_set = task.feature_set
    if _refresh(feature_set, progress):
        row = FeatureSet.objects.filter(pk=feature_set.pk)
        row.update(tail_size=F("tail_size") - feature_set.tail_size)
    IndexUpdate.objects.filter(pk=task.pk).update(size=feature_set.size)
    if not feature_set.jobs.exists():
        feature_sets.resume(feature_set)


def retry_failed() -> None:
    """Index updates have no page with a button to retry them, so a sweep does it."""
    failed = IndexUpdate.objects.filter(state=Task.State.FAILED)
    with queue.muted():
        tasks.retry(failed.filter(finished_at__lt=timezone.now() - RETRY_AFTER))


def _refresh(feature_set: FeatureSet, progress: tasks.Progress) -> bool:
    """Whether new snapshots were needed, and saved."""
    size, is_large = feature_set.size, feature_set.size > LARGE_SET
    max_tail = size * LARGE_TAIL_SHARE if is_large else min(MAX_TAIL, size * TAIL_SHARE)
    long_tail = feature_set.tail_size > max_tail
    if is_large and not long_tail:
        return False
    fitted = calibrations.up_to_date(feature_set)
    if not long_tail and fitted.key == calibrations.stored_key(feature_set):
        return False
    progress(0.5)
    # The snapshots come first, so that searches move from one whole index to another.
    indexes.save_snapshots(feature_set, fitted)
    calibrations.publish(feature_set, fitted)
    indexes.remove_older(feature_set, fitted)
    return True
