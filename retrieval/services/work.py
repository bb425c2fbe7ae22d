"""All bulk work, a step at a time. Celery workers and `texsite ingest` run the same steps."""

from django.db.models import QuerySet

from retrieval.models import FeatureSet, Job
from retrieval.services import extraction, feature_sets, jobs, leases, upkeep, window_extraction


def step(sets: QuerySet[FeatureSet] | None = None) -> bool:
    """Do one piece of the work owed for some sets, or for any. False if none could be claimed."""
    sets = FeatureSet.objects.all() if sets is None else sets
    return (
        upkeep.tend_one(sets)
        or extraction.extract_batch(sets)
        or window_extraction.extract_one(sets)
    )


def is_waiting() -> bool:
    """Whether there is work that no one holds."""
    untended = leases.unclaimed(upkeep.untended_sets())
    return jobs.sets_with_free().exists() or untended.exists()


def is_finished(sets: QuerySet[FeatureSet]) -> bool:
    """Whether nothing is owed for the sets, whoever holds it."""
    owed = Job.objects.filter(feature_set__in=sets & feature_sets.workable())
    return not owed.exists() and not (sets & upkeep.untended_sets()).exists()
