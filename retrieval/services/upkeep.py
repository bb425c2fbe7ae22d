"""Keeping calibrations current, indexes quick to load, and the disk free of what nothing uses."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from retrieval.models import FeatureSet, Job
from retrieval.services import (
    calibrations,
    feature_sets,
    indexes,
    leases,
    metadata,
    originals,
    renditions,
    searches,
    secrets,
)

LONGEST_TAIL = 500
LONGEST_BUSY_TAIL = 20_000
LARGE = 20_000
"""A larger set hardly gains from a refit, and each one means reading all its features again. So it
is refitted only when a fiftieth of it has changed."""


def untended_sets() -> QuerySet[FeatureSet]:
    """The sets that have changed and come to rest, or that have far outgrown their index."""
    busy = Exists(Job.objects.filter(feature_set=OuterRef("pk")))
    changed = feature_sets.workable().filter(tended_revision__lt=F("collection__revision"))
    outgrown = Q(size__gt=200 * F("tended_size")) | Q(
        tail_size__gt=LONGEST_BUSY_TAIL + F("size") / 25
    )
    return changed.filter(~Q(busy) | outgrown)


def tend_one(sets: QuerySet[FeatureSet]) -> bool:
    """Bring one set's calibration and snapshots up to date. False if none needed it."""
    owed = sets & untended_sets()
    if not leases.unclaimed(owed).exists():
        return False
    with leases.claim(owed, 1) as held:
        if feature_set := held.select_related("collection").first():
            with feature_sets.attempt(feature_set):
                folded = feature_set.tail_size if _refresh(feature_set) else 0
                revision = feature_set.collection.revision
                tail_size = F("tail_size") - folded
                held.update(
                    tended_revision=revision, tended_size=feature_set.size, tail_size=tail_size
                )
    return True


def _refresh(feature_set: FeatureSet) -> bool:
    size, is_large = feature_set.size, feature_set.size > LARGE
    long_tail = feature_set.tail_size > (size // 50 if is_large else min(LONGEST_TAIL, size // 10))
    if is_large and not long_tail:
        return False
    fitted = calibrations.up_to_date(feature_set)
    if not long_tail and fitted.key == calibrations.stored_key(feature_set):
        return False
    # The snapshots come first, so that searches move from one whole index to another.
    indexes.save_snapshots(feature_set, fitted)
    calibrations.publish(feature_set, fitted)
    indexes.remove_others(feature_set, fitted)
    return True


def remove_unused_files() -> None:
    searches.remove_old()
    secrets.forget_old_guesses()
    metadata.remove_old_previews()
    renditions.remove(originals.remove_unused())
    indexes.remove_unused()
