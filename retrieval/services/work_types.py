"""Every kind of background work. A new one is a function of a `Task` row, and a line in `TASKS`."""

import time
from typing import Any

from retrieval.models import (
    Assessment,
    DuplicateScan,
    Evaluation,
    Export,
    FeatureSet,
    Grouping,
    LabelCheck,
    Labeller,
    LinkedFolder,
    Measurement,
    Preparation,
    Rereading,
    Survey,
)
from retrieval.services.background.tasks import TaskType
from retrieval.services.catalogue import duplicates, links, rereading
from retrieval.services.indexing import index_updates, work
from retrieval.services.partitioning import (
    check_points,
    edited_images,
    exports,
    measurements,
    preparations,
    surveys,
)
from retrieval.services.search import evaluations
from retrieval.services.sorting import checks, groupings, labellers, vectors

INDEXING = work.work_types(FeatureSet.objects.all())
TASKS: list[TaskType[Any]] = [
    TaskType("Exports", Export, exports.write, exports.startable),
    TaskType(
        "Accuracy checks", Assessment, check_points.draw_or_look_up, measurements.after_measuring
    ),
    TaskType("Maps to measure", Measurement, measurements.measure, measurements.measurable),
    TaskType("Rasters to prepare", Preparation, preparations.prepare, preparations.newest_first),
    TaskType("Linked folders to scan", LinkedFolder, links.scan),
    TaskType("Collections to read again", Rereading, rereading.reread),
    TaskType("Duplicate scans", DuplicateScan, duplicates.find),
    TaskType("Comparisons of methods", Evaluation, evaluations.measure_next_method),
    TaskType("Batches to label", Labeller, labellers.suggest, vectors.after_indexing),
    TaskType("Checks of labelling", LabelCheck, checks.run, checks.startable),
    TaskType("Collections to group", Grouping, groupings.make, vectors.after_indexing),
]

_last_run = dict.fromkeys(TASKS, 0.0)


def run_next_indexing() -> bool:
    return any(work_type.run_next() for work_type in INDEXING)


def run_next_task() -> bool:
    """The kinds take turns, so that a long survey holds up no export or scan."""
    for task_type in sorted(TASKS, key=_last_run.__getitem__):
        if task_type.run_next():
            _last_run[task_type] = time.monotonic()
            return True
    return False


def enqueue_recurring() -> None:
    links.enqueue_overdue()
    index_updates.retry_failed()
    labellers.enqueue_automatic()
    edited_images.move_partitions()
    surveys.add_new_images(Survey.objects.all())
