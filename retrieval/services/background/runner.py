"""The one loop of background work: claim rows, do their work, and record any failure."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence

from django.db.models import QuerySet

from retrieval.errors import TexsiteError
from retrieval.models import Leased
from retrieval.services.background import leases

MAX_ATTEMPTS = 4
logger = logging.getLogger(__name__)


class WorkerCrashedError(TexsiteError):
    """Every attempt at a row ended with the death of its process."""


class WorkType[Row: Leased](ABC):
    """A kind of work. Most are a `TaskType`; only extraction needs a subclass of its own."""

    title: str
    """On the status page."""
    batch_size = 1

    @abstractmethod
    def pending(self) -> QuerySet[Row]:
        """The rows that are waiting or running."""

    def next_rows(self) -> QuerySet[Row]:
        """Those to claim from now, in order."""
        return self.pending()

    @abstractmethod
    def perform(self, batch: Sequence[Row], held: QuerySet[Row]) -> None:
        """Do and record the work. `held` is those of the batch whose lease is still ours."""

    @abstractmethod
    def record_failure(self, batch: Sequence[Row], held: QuerySet[Row], error: Exception) -> None:
        """Store the error where people see it, such that the rows are not taken again at once."""

    def has_work(self) -> bool:
        return leases.unclaimed(self.next_rows()).exists()

    def run_next(self) -> bool:
        """Do one batch. False if there was nothing to do."""
        free = leases.unclaimed(self.next_rows())
        crashes = free.values_list("attempts", flat=True).first()
        if crashes is None:
            return False
        if crashes:
            # Rows that were in a crash run alone, so that it counts only against its cause.
            rows, count = free.filter(attempts__gt=0), 1
        else:
            rows, count = free.filter(attempts=0), self.batch_size
        with leases.claim(rows, count) as held:
            if batch := self.load(held):
                self._attempt(batch, held)
        return True

    def load(self, held: QuerySet[Row]) -> list[Row]:
        return list(held.all())

    def _attempt(self, batch: Sequence[Row], held: QuerySet[Row]) -> None:
        try:
            if batch[0].attempts > MAX_ATTEMPTS:
                raise WorkerCrashedError(f"The worker crashed on this {MAX_ATTEMPTS} times.")
            self.perform(batch, held)
        except Exception as error:
            self.record_failure(batch, held, error)


def explain(error: Exception) -> str:
    """A sentence for people. An error that is not ours is also logged in full."""
    if isinstance(error, TexsiteError):
        return str(error)
    logger.error("Background work failed", exc_info=error)
    return f"The work failed ({getattr(error, 'strerror', None) or type(error).__name__})."
