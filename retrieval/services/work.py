"""All bulk work, a step at a time. Celery workers and `texsite ingest` run the same steps."""

from django.db.models import QuerySet

from retrieval.models import FeatureSet, Job
from retrieval.services import extraction, feature_sets, leases, upkeep


def step(sets: QuerySet[FeatureSet] | None = None) -> bool:
    """Do one piece of the work owed for some sets, or for any. False if none could be claimed."""
    sets = FeatureSet.objects.all() if sets is None else sets
    return upkeep.tend_one(sets) or extraction.extract_batch(sets)


def is_waiting() -> bool:
    """Whether there is work that no one holds."""
    untended = leases.unclaimed(upkeep.untended_sets())
    return extraction.sets_with_free_jobs().exists() or untended.exists()


def is_finished(sets: QuerySet[FeatureSet]) -> bool:
    """Whether nothing is owed for the sets, whoever holds it."""
    jobs = Job.objects.filter(feature_set__in=sets & feature_sets.workable())
    return not jobs.exists() and not (sets & upkeep.untended_sets()).exists()
