"""Background work as admins see it. Every kind in `work_types` appears here by itself."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from retrieval.errors import NotFoundError
from retrieval.models import Task
from retrieval.services.background import leases
from retrieval.services.background.tasks import TaskType, stopped
from retrieval.services.work_types import INDEXING, TASKS

MAX_LISTED = 10
"""Of each kind and state."""
_WORK_TYPES = [*INDEXING, *TASKS]
_TASK_TYPES = {one.name: one for one in _WORK_TYPES if isinstance(one, TaskType)}


class Backlog(NamedTuple):
    title: str
    waiting: int
    running: int


class ListedTask(NamedTuple):
    type: TaskType[Any]
    task: Task


def backlogs() -> list[Backlog]:
    found = []
    for work_type in _WORK_TYPES:
        running = leases.claimed(work_type.pending()).count()
        waiting = max(work_type.pending().count() - running, 0)
        found.append(Backlog(work_type.title, waiting, running))
    return found


def listed_tasks() -> list[ListedTask]:
    """Of each kind, the running and next tasks, and the latest that failed or were cancelled."""
    found = []
    for task_type in _TASK_TYPES.values():
        pending = task_type.pending()
        for tasks in (
            leases.claimed(pending),
            leases.unclaimed(pending),
            stopped(task_type.all()).order_by("-finished_at"),
        ):
            found += [ListedTask(task_type, task) for task in tasks[:MAX_LISTED]]
    return found


def task_named(type_name: str, pk: str) -> QuerySet[Any]:
    """One task, as a queryset to cancel or retry."""
    try:
        if (rows := _TASK_TYPES[type_name].all().filter(pk=pk)).exists():
            return rows
    except KeyError, ValueError, ValidationError:
        pass
    raise NotFoundError("There is no such task.")
