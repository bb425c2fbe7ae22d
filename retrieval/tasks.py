"""Celery tasks. None takes arguments: each asks the database what is owed."""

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

SWEEP_SECONDS = 10
TIDY_SECONDS = 3600


@shared_task
def work() -> None:
    if bulk.step():
        queue.wake_workers()


@shared_task
def evaluate() -> None:
    if evaluations.run_one() or duplicates.run_next():
        queue.wake_workers("evaluate")


@shared_task
def partition() -> None:
    if exports.run_next() or surveys.measure_next() or preparations.run_next():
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


@worker_ready.connect
def start_timers(**_: Any) -> None:
    queue.wake_workers("upgrade")
    # Celery's own timer would hold up a shutdown until its next call was due.
    for timer in (("sweep", SWEEP_SECONDS), ("tidy", TIDY_SECONDS)):
        threading.Thread(target=_repeat, args=timer, daemon=True).start()


def _repeat(task: str, seconds: int) -> None:
    while True:
        queue.wake_workers(task)
        time.sleep(seconds)
