"""Working off feature sets in a command's own processes, with or without a server."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connections
from django.db.models import QuerySet

from retrieval.errors import TexsiteError
from retrieval.models import FeatureSet, Job
from retrieval.services import work
from texsite.processes import run_in_django

_PAUSE = 0.05


class Crew:
    """Processes that claim some sets' jobs. One that a decoder brings down is replaced."""

    def __init__(self, sets: QuerySet[FeatureSet]) -> None:
        self._ids = list(sets.values_list("pk", flat=True))
        sets.update(paused_until=None)
        self._members = [self._hire() for _ in range(settings.WORKERS)]

    def finish(self, report: Callable[[int, int], None]) -> None:
        """Return once nothing is owed, reporting how many of the jobs are done meanwhile."""
        jobs = Job.objects.filter(feature_set__in=self._ids)
        total = jobs.count()
        while not work.is_finished(FeatureSet.objects.filter(pk__in=self._ids)):
            for place, member in enumerate(self._members):
                if member.exitcode == 1:
                    raise TexsiteError("Indexing stopped. Run the command again to carry on.")
                if member.exitcode is not None:
                    self._members[place] = self._hire()
            report(max(total - jobs.count(), 0), total)
            time.sleep(2 * _PAUSE)

    def dismiss(self) -> None:
        for member in self._members:
            member.terminate()
        for member in self._members:
            member.join()

    def _hire(self) -> multiprocessing.Process:
        connections.close_all()  # A forked child must not share them.
        arguments = (f"{__name__}.keep_working", self._ids)
        member = multiprocessing.Process(target=run_in_django, args=arguments, daemon=True)
        member.start()
        return member


@contextmanager
def crew(sets: QuerySet[FeatureSet]) -> Iterator[Crew]:
    hired = Crew(sets)
    try:
        yield hired
    finally:
        hired.dismiss()


def keep_working(ids: list[int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Unwinding gives the lease back.
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive():
        try:
            if not work.step(FeatureSet.objects.filter(pk__in=ids)):
                time.sleep(_PAUSE)
        except (TexsiteError, OSError) as error:
            sys.exit(str(error))
