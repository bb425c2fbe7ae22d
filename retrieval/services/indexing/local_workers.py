"""Indexing in a command's own processes, with or without a server."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Self

from django.conf import settings
from django.db import connections
from django.db.models import QuerySet

from retrieval.errors import TexsiteError
from retrieval.models import FeatureSet, IndexUpdate, Job
from retrieval.services.background import tasks
from retrieval.services.indexing import work
from texsite.processes import run_in_django

_POLL_SECONDS = 0.05
# A forked worker has its libraries loaded, so it starts at once. Elsewhere forking is unsafe.
CONTEXT = (
    multiprocessing.get_context("fork")
    if sys.platform == "linux"
    else multiprocessing.get_context()
)


class WorkerPool:
    """Processes that index some sets. One that a decoder crashes is replaced."""

    def __init__(self, sets: QuerySet[FeatureSet]) -> None:
        self._ids = list(sets.values_list("pk", flat=True))
        self._sets = FeatureSet.objects.filter(pk__in=self._ids)

    def __enter__(self) -> Self:
        self._sets.update(paused_until=None)
        tasks.retry(IndexUpdate.objects.filter(feature_set__in=self._ids))
        self._processes = [self._spawn() for _ in range(settings.WORKERS)]
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.join()

    def wait_for(self, wanted: FeatureSet, report: Callable[[int, int], None]) -> None:
        """Return once nothing is pending, or raise if the `wanted` set could not be indexed.

        `report` is told how many of the jobs are done meanwhile.
        """
        jobs = Job.objects.filter(feature_set__in=self._ids)
        total = jobs.count()
        while not work.is_finished(self._sets):
            self._replace_crashed()
            report(max(total - jobs.count(), 0), total)
            time.sleep(2 * _POLL_SECONDS)
        wanted.refresh_from_db()
        if problem := wanted.problem or wanted.index_update.error:
            raise TexsiteError(problem)

    def _replace_crashed(self) -> None:
        for place, process in enumerate(self._processes):
            if process.exitcode == 1:
                raise TexsiteError("Indexing stopped. Run the command again to carry on.")
            if process.exitcode is not None:
                self._processes[place] = self._spawn()

    def _spawn(self) -> BaseProcess:
        connections.close_all()  # A forked child must not share them.
        arguments = (f"{__name__}.run_worker", self._ids)
        process = CONTEXT.Process(target=run_in_django, args=arguments, daemon=True)
        process.start()
        return process


def run_worker(set_ids: list[int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Unwinding gives the lease back.
    parent = multiprocessing.parent_process()
    work_types = work.work_types(FeatureSet.objects.filter(pk__in=set_ids))
    while parent and parent.is_alive():
        try:
            if not any(work_type.run_next() for work_type in work_types):
                time.sleep(_POLL_SECONDS)
        except (TexsiteError, OSError) as error:
            sys.exit(str(error))
