"""Running a `Task` row: its lease, its progress, its cancellation and its failure."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.db.models import F, QuerySet

from retrieval.errors import TexsiteError
from retrieval.models import Task
from retrieval.services import leases, queue

MOST_ATTEMPTS = 3
logger = logging.getLogger(__name__)
Row = TypeVar("Row", bound=Task)
Progress = Callable[[float], None]


class _CancelledError(Exception):
    pass


def waiting(rows: QuerySet[Row]) -> QuerySet[Row]:
    return leases.unclaimed(rows.filter(state=Task.State.WAITING))


def restart(rows: QuerySet[Row], task: str = "partition") -> None:
    stopped = rows.exclude(state=Task.State.WAITING)
    stopped.update(state=Task.State.WAITING, percent_done=0, attempts=0, error="")
    queue.wake_workers(task)


def run_next(rows: QuerySet[Row], do: Callable[[Row, Progress], None]) -> bool:
    """Do the first waiting row. False if there is none."""
    if not waiting(rows).exists():
        return False
    with leases.claim(waiting(rows), 1, attempts=F("attempts") + 1) as held:
        wanted = held.filter(state=Task.State.WAITING)
        if row := wanted.first():
            try:
                if row.attempts > MOST_ATTEMPTS:
                    raise TexsiteError("The worker stopped three times during this work.")
                do(row, _reporter(wanted))
                wanted.update(state=Task.State.READY, percent_done=100)
            except _CancelledError:
                pass
            except Exception as error:
                wanted.update(state=Task.State.FAILED, error=_explained(error))
    return True


def _reporter(wanted: QuerySet[Row]) -> Progress:
    due = 0.0

    def report(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.4
            if not wanted.update(percent_done=int(100 * share)):
                raise _CancelledError

    return report


def _explained(error: Exception) -> str:
    if isinstance(error, TexsiteError):
        return str(error)
    logger.error("A task failed", exc_info=error)
    return f"The work failed ({getattr(error, 'strerror', None) or type(error).__name__})."
