"""Celery tasks. None takes arguments: each asks the database what is pending."""

import subprocess
import threading
import time
from typing import Any

from celery import shared_task
from celery.signals import worker_ready
from django.conf import settings

from retrieval.services import work_types
from retrieval.services.background import queue
from retrieval.services.indexing import feature_sets
from retrieval.services.maintenance import cleanup
from texsite.processes import WORKER_COMMAND

SWEEP_SECONDS = settings.LEASE_SECONDS / 3
CLEANUP_SECONDS = 3600


@shared_task
def run_indexing() -> None:
    if work_types.run_next_indexing():
        queue.wake_indexers()
    else:
        queue.wake_workers()  # Some tasks wait for their collection's indexing to end.


@shared_task
def run_tasks() -> None:
    if work_types.run_next_task():
        queue.wake_workers()


@shared_task
def sweep() -> None:
    """Pick up the work whose time has come, whose message was lost or whose worker died."""
    work_types.enqueue_recurring()
    if any(work_type.has_work() for work_type in work_types.INDEXING):
        for _ in range(settings.WORKERS):
            queue.wake_indexers()
    for task_type in work_types.TASKS:
        if task_type.has_work():
            queue.wake_workers()


@shared_task
def upgrade() -> None:
    """Only at start: a worker that outlives an upgrade must not undo the new version's work."""
    feature_sets.renew_outdated()


@shared_task
def clean_up() -> None:
    cleanup.remove_unused()


def run_all_pending() -> None:
    """Do all that is pending, without the queue."""
    with queue.muted():
        work_types.enqueue_recurring()
        while work_types.run_next_task() or work_types.run_next_indexing():
            pass


@worker_ready.connect
def start_timers(**_: Any) -> None:
    queue.send("upgrade")
    # Celery's own timer would hold up a shutdown until its next call was due.
    for timer in (("sweep", SWEEP_SECONDS), ("clean_up", CLEANUP_SECONDS)):
        threading.Thread(target=_repeat, args=timer, daemon=True).start()


def _repeat(task: str, seconds: float) -> None:
    while True:
        if not queue.send(task) and task == "sweep":
            # Without a broker the work still gets done, in a process that a decoder may crash.
            subprocess.run([*WORKER_COMMAND, "--once"])
        time.sleep(seconds)
