"""Child processes of a site."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

import django
from django.db import connections
from django.utils.module_loading import import_string

WORKER_COMMAND = (sys.executable, "-P", "-m", "texsite", "worker")
_RESTART_PAUSE = 2
_SHUTDOWN_SECONDS = 8


def run_in_django(function: str, *arguments: Any) -> None:
    """A process's entry point, for platforms that start children with nothing imported."""
    django.setup()
    import_string(function)(*arguments)


class SupervisedWorker:
    """A Celery worker that is restarted if it dies, and that stops when this process does."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._process = self._spawn()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._watcher.join()
        try:
            self._process.communicate(timeout=_SHUTDOWN_SECONDS)  # closes its input
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _watch(self) -> None:
        while not self._stopping.wait(_RESTART_PAUSE):
            if self._process.poll() is not None:
                print("The worker stopped. Starting another.", file=sys.stderr)
                self._process = self._spawn()

    @staticmethod
    def _spawn() -> subprocess.Popen[bytes]:
        # The pipe closes even if we are killed. Its own session keeps Ctrl-C from arriving twice.
        command = [*WORKER_COMMAND, "--until-input-closes"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def fork_servers(count: int, serve: Callable[[], None]) -> None:
    """Run `serve` in further processes, which stop when this one does, however it does."""
    connections.close_all()
    for _ in range(count if hasattr(os, "fork") else 0):
        multiprocessing.get_context("fork").Process(
            target=_follow, args=[serve], daemon=True
        ).start()


def _follow(serve: Callable[[], None]) -> None:
    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    serve()
