"""Telling workers that work is pending. The rows say what it is, so a message may be lost."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction

logger = logging.getLogger(__name__)
_muted = ContextVar("muted", default=False)
_RETRY_SECONDS = 3
_silent_until = 0.0


def wake_workers() -> None:
    _send_on_commit("run_tasks")


def wake_indexers() -> None:
    _send_on_commit("run_indexing")


@contextmanager
def muted() -> Iterator[None]:
    """Send nothing: the caller does the work itself."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def send(task: str) -> bool:
    """Whether the message could be sent."""
    from texsite import celery  # Commands that never enqueue start faster without it.

    global _silent_until
    if time.monotonic() < _silent_until:
        return False
    try:
        celery.send(f"retrieval.tasks.{task}")
    except Exception as error:  # Each transport has its own errors, and none may fail a request.
        logger.warning("The queue is unreachable (%s). A sweep will find the work.", error)
        _silent_until = (
            time.monotonic() + _RETRY_SECONDS
        )  # or every batch of an upload would wait for it
        return False
    return True


def is_reachable() -> bool:
    return send("sweep")


def _send_on_commit(task: str) -> None:
    if not _muted.get():
        transaction.on_commit(lambda: send(task))
