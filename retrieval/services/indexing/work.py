"""The work that makes images searchable. Celery workers and `texsite ingest` run the same."""

from typing import Any

from django.db.models import QuerySet

from retrieval.models import FeatureSet, IndexUpdate, Job, Task
from retrieval.services.background.runner import WorkType
from retrieval.services.background.tasks import TaskType
from retrieval.services.indexing import feature_sets, index_updates
from retrieval.services.indexing.extraction import Extraction
from retrieval.services.indexing.window_extraction import WindowExtraction


def work_types(sets: QuerySet[FeatureSet]) -> list[WorkType[Any]]:
    """For some feature sets, most urgent first."""

    def startable(updates: QuerySet[IndexUpdate]) -> QuerySet[IndexUpdate]:
        return index_updates.startable(updates.filter(feature_set__in=sets))

    return [
        TaskType("Indexes to update", IndexUpdate, index_updates.update_index, startable),
        Extraction(sets),
        WindowExtraction(sets),
    ]


def is_finished(sets: QuerySet[FeatureSet]) -> bool:
    """Whether nothing is pending for the sets, whoever holds it. Paused sets do not count."""
    unpaused = sets & feature_sets.unpaused()
    # In this order, because the transaction that deletes the last job also enqueues an update.
    if Job.objects.filter(feature_set__in=unpaused).exists():
        return False
    return not unpaused.filter(index_update__state=Task.State.WAITING).exists()
