import os
import signal
import sys
import threading
import time
import warnings
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connections

from retrieval.management.base import TexsiteCommand

_SHUTDOWN_SECONDS = 30


class Command(TexsiteCommand):
    help = "Run a Celery worker on its own. `serve` already includes one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--until-input-closes", action="store_true", help="stop when standard input ends"
        )
        parser.add_argument("--once", action="store_true", help="do what is pending, and stop")

    def handle(self, *args: Any, until_input_closes: bool, **options: Any) -> None:
        from texsite.celery import app

        if options["once"]:
            from retrieval import tasks

            tasks.run_all_pending()
            return
        warnings.filterwarnings("ignore", message="You're running the worker with superuser")
        if until_input_closes:
            threading.Thread(target=_stop_with_input, daemon=True).start()
        connections.close_all()
        worker = app.Worker(
            queues=["celery", "bulk"],
            # Prefork survives a decoder's crash and enforces time limits, but Windows cannot fork.
            pool_cls="threads" if sys.platform == "win32" else "prefork",
            concurrency=settings.WORKERS,
            loglevel="WARNING",
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        worker.start()
        raise SystemExit(worker.exitcode)


def _stop_with_input() -> None:
    from celery.worker import state

    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    while state.reserved_requests and time.monotonic() < deadline:
        time.sleep(0.05)
    # With no task left, Celery's own shutdown is six seconds of polling, or a hang if a pool
    # process was killed. Its messages are only hints, so it has nothing to save.
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
