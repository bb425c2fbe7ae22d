"""Celery tasks. None takes arguments: each asks the database what is owed."""

import subprocess
import threading
import time
from typing import Any

from celery import shared_task
from celery.signals import worker_ready
from django.conf import settings

from retrieval.services import (
    duplicates,
    evaluations,
    exports,
    feature_sets,
    links,
    preparations,
    queue,
    surveys,
    upkeep,
    uploads,
)
from retrieval.services import work as bulk
from texsite.processes import WORKER_COMMAND

SWEEP_SECONDS = settings.LEASE_SECONDS / 3
TIDY_SECONDS = 3600


@shared_task
def work() -> None:
    if bulk.step():
        queue.wake_workers()


@shared_task
def evaluate() -> None:
    if _evaluate():
        queue.wake_workers("evaluate")


@shared_task
def partition() -> None:
    if _partition():
        queue.wake_workers("partition")


@shared_task
def scan() -> None:
    if links.scan_next():
        queue.wake_workers("scan")


@shared_task
def sweep() -> None:
    """Pick up the work whose message was lost or whose worker died."""
    if bulk.is_waiting():
        for _ in range(settings.WORKERS):
            queue.wake_workers()
    for task in ("evaluate", "partition", "scan"):
        queue.wake_workers(task)


@shared_task
def upgrade() -> None:
    """Only at start: a worker that outlives an upgrade must not undo the new version's work."""
    feature_sets.renew_outdated()


@shared_task
def tidy() -> None:
    upkeep.remove_unused_files()
    preparations.remove_unused()
    exports.remove_old()
    uploads.remove_abandoned()


def work_off() -> None:
    """Do all that is owed, without the queue."""
    with queue.muted():
        while _partition() or bulk.step() or links.scan_next() or _evaluate():
            pass


def _evaluate() -> bool:
    return evaluations.run_one() or duplicates.run_next()


def _partition() -> bool:
    return exports.run_next() or surveys.measure_next() or preparations.run_next()


@worker_ready.connect
def start_timers(**_: Any) -> None:
    queue.wake_workers("upgrade")
    # Celery's own timer would hold up a shutdown until its next call was due.
    for timer in (("sweep", SWEEP_SECONDS), ("tidy", TIDY_SECONDS)):
        threading.Thread(target=_repeat, args=timer, daemon=True).start()


def _repeat(task: str, seconds: float) -> None:
    while True:
        if not queue.send(task) and task == "sweep":
            # Without a broker the work still gets done, in a process that a decoder may crash.
            subprocess.run([*WORKER_COMMAND, "--once"])
        time.sleep(seconds)
