"""Tasks: work that is one function of one row, with progress, cancelling and an error to show."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Case, F, QuerySet, SmallIntegerField, When
from django.utils import timezone

from retrieval.errors import NotReadyError
from retrieval.models import Task
from retrieval.services.background import queue
from retrieval.services.background.runner import WorkType, explain

Progress = Callable[[float], None]
"""Takes the share that is done. It stops the work, by raising, once the task is cancelled."""
_REPORT_SECONDS = 0.4


class _Cancelled(BaseException):
    """Like asyncio's, it passes through handlers of ordinary errors."""


def oldest_first[Row: Task](tasks: QuerySet[Row]) -> QuerySet[Row]:
    return tasks.order_by("created_at")


@dataclass(eq=False)
class TaskType[Row: Task](WorkType[Row]):
    title: str
    model: type[Row]
    run: Callable[[Row, Progress], object]
    startable: Callable[[QuerySet[Row]], QuerySet[Row]] = oldest_first
    """Of the waiting tasks, those that can start, in order.

    One that raises `NotReadyError` stays waiting, and this must hold it back meanwhile.
    """

    @property
    def name(self) -> str:
        return self.model.__name__.lower()

    def all(self) -> QuerySet[Row]:
        return self.model._default_manager.all()

    def pending(self) -> QuerySet[Row]:
        return self.startable(self.all().filter(state=Task.State.WAITING))

    def perform(self, batch: Sequence[Row], held: QuerySet[Row]) -> None:
        [task] = batch
        with suppress(_Cancelled, NotReadyError):
            self.run(task, _reporter(held))
            _finish(task, held, state=Task.State.READY, percent_done=100, error="")

    def record_failure(self, batch: Sequence[Row], held: QuerySet[Row], error: Exception) -> None:
        _finish(batch[0], held, state=Task.State.FAILED, error=explain(error))


def enqueue[Row: Task](tasks: QuerySet[Row]) -> None:
    """Have the tasks run from now on. One that is running finishes, and then runs again."""
    running = When(state=Task.State.WAITING, then=F("percent_done"))
    # Looking first spares a sweep that finds nothing from waiting for SQLite's write lock.
    if tasks.exists() and tasks.update(
        state=Task.State.WAITING,
        percent_done=Case(running, default=0, output_field=SmallIntegerField()),
        error="",
        request_count=F("request_count") + 1,
    ):
        queue.wake_workers()


def stopped[Row: Task](tasks: QuerySet[Row]) -> QuerySet[Row]:
    return tasks.filter(state__in=[Task.State.FAILED, Task.State.CANCELLED])


def retry[Row: Task](tasks: QuerySet[Row]) -> None:
    enqueue(stopped(tasks))


def cancel[Row: Task](tasks: QuerySet[Row]) -> int:
    """Returns how many had not yet ended."""
    waiting = tasks.filter(state=Task.State.WAITING)
    return waiting.update(state=Task.State.CANCELLED, finished_at=timezone.now())


def _finish[Row: Task](task: Task, held: QuerySet[Row], **outcome: object) -> None:
    """Unless it was cancelled or enqueued again meanwhile."""
    unchanged = held.filter(state=Task.State.WAITING, request_count=task.request_count)
    unchanged.update(finished_at=timezone.now(), **outcome)


def _reporter[Row: Task](held: QuerySet[Row]) -> Progress:
    due = 0.0

    def report(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _REPORT_SECONDS
            if not held.filter(state=Task.State.WAITING).update(percent_done=int(100 * share)):
                raise _Cancelled

    return report
