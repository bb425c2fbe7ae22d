"""Telling workers that work is owed. The rows say what it is, so a message may be lost."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction

logger = logging.getLogger(__name__)
_muted = ContextVar("muted", default=False)


def wake_workers(task: str = "work") -> None:
    if not _muted.get():
        transaction.on_commit(lambda: _send(f"retrieval.tasks.{task}"))


@contextmanager
def muted() -> Iterator[None]:
    """Send nothing: the caller does the work itself."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def _send(task: str) -> None:
    from texsite.celery import send  # Commands that never enqueue start faster without it.

    try:
        send(task)
    except Exception as error:  # Each transport has its own errors, and none may fail a request.
        logger.warning("The queue is unreachable (%s). A sweep will find the work.", error)
