"""Extraction jobs as background work. There may be millions, so each is only a row to claim."""

import logging
import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import ClassVar

import cv2
from django.db.models import Exists, OuterRef, QuerySet

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.models import FeatureSet, Image, Job
from retrieval.services.background import leases
from retrieval.services.background.runner import WorkerCrashedError, WorkType
from retrieval.services.indexing import feature_sets
from retrieval.services.indexing.changes import CollectionGoneError

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class JobType(WorkType[Job]):
    """One step of extraction, for some feature sets.

    What goes wrong with an image is recorded on it. Any other failure, such as a full disk, pauses
    the set and keeps its jobs.
    """

    sets: QuerySet[FeatureSet]
    windows: ClassVar[bool]

    @abstractmethod
    def extract(
        self, feature_set: FeatureSet, images: Sequence[Image], held: QuerySet[Job]
    ) -> None:
        """Store the images' features, and delete their jobs in the same transaction."""

    @abstractmethod
    def give_up(
        self, feature_set: FeatureSet, image: Image, held: QuerySet[Job], reason: str
    ) -> None:
        """Record why an image has no features, and delete its job."""

    def pending(self) -> QuerySet[Job]:
        return Job.objects.filter(windows__in=[self.windows])  # Only this form uses SQLite's index.

    def next_rows(self) -> QuerySet[Job]:
        """Those of one set and uploader, at random, so that a large import starves no other."""
        free = leases.unclaimed(self.pending())
        has_free = Exists(free.filter(feature_set=OuterRef("pk")))
        sets = (self.sets & feature_sets.unpaused()).filter(has_free)
        if not (ids := list(sets.values_list("pk", flat=True))):
            return free.none()
        jobs = free.filter(feature_set=random.choice(ids))
        return jobs.filter(lane=random.choice(_lanes(jobs) or [0])).order_by("image_id")

    def load(self, held: QuerySet[Job]) -> list[Job]:
        return list(held.select_related("image__original", "feature_set__collection"))

    def perform(self, batch: Sequence[Job], held: QuerySet[Job]) -> None:
        feature_set = batch[0].feature_set
        with suppress(CollectionGoneError):
            self.extract(feature_set, [job.image for job in batch], held)
        feature_sets.resume(feature_set)

    def record_failure(self, batch: Sequence[Job], held: QuerySet[Job], error: Exception) -> None:
        job = batch[0]
        with suppress(CollectionGoneError):
            if isinstance(error, WorkerCrashedError):
                self.give_up(job.feature_set, job.image, held, str(error))
                feature_sets.resume(job.feature_set)
            else:
                feature_sets.pause(job.feature_set, error)


@contextmanager
def image_errors(image: Image) -> Iterator[None]:
    """Whatever goes wrong with an image itself becomes an `UnreadableFileError`.

    A failing disk, store or database is not its fault, and is left to stop the batch.
    """
    try:
        yield
    except MemoryError as error:
        raise UnreadableFileError("There was not enough memory to read this image.") from error
    except (ArithmeticError, LookupError, ValueError, cv2.error, InvalidRequestError) as error:
        logger.exception("Image %s failed", image.pk)
        raise UnreadableFileError(f"Texsite failed on this image: {error!r}.") from error


def _lanes(jobs: QuerySet[Job]) -> list[int]:
    """The jobs' distinct lanes. Stepping from one to the next reads few rows, however many wait."""
    lanes, ordered = [-1], jobs.order_by("lane").values_list("lane", flat=True)
    while (lane := ordered.filter(lane__gt=lanes[-1]).first()) is not None:
        lanes.append(lane)
    return lanes[1:]
