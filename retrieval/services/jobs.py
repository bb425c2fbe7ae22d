"""Claiming extraction jobs, so that a crash counts against the image that caused it alone."""

import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import cv2
from django.db.models import Exists, F, OuterRef, QuerySet

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.models import FeatureSet, Job
from retrieval.services import feature_sets, leases, ledger

MOST_ATTEMPTS = 4
"""One in a batch and three alone. Only an attempt in which the process died is counted."""
logger = logging.getLogger(__name__)


def sets_with_free(kinds: Sequence[bool] = (False, True)) -> QuerySet[FeatureSet]:
    free = leases.unclaimed(Job.objects.filter(feature_set=OuterRef("pk"), windows__in=kinds))
    return feature_sets.workable().filter(Exists(free))


@contextmanager
def claim(
    sets: QuerySet[FeatureSet], count: int, *, windows: bool
) -> Iterator[tuple[FeatureSet, QuerySet[Job]] | None]:
    """Hold up to `count` jobs of one of the sets, or nothing if none is free."""
    candidates = list((sets & sets_with_free([windows])).select_related("collection"))
    if not candidates:
        yield None
        return
    feature_set = random.choice(candidates)  # so that a large import starves no other
    jobs = feature_set.jobs.filter(windows__in=[windows])  # Only this form uses SQLite's index.
    jobs = jobs.filter(lane=random.choice(_lanes(jobs) or [0])).order_by("image_id")
    # A job that was in a crash goes alone.
    if leases.unclaimed(jobs).values_list("attempts", flat=True).first():
        jobs, count = jobs.filter(attempts__gt=0), 1
    else:
        jobs = jobs.filter(attempts=0)
    with (
        feature_sets.attempt(feature_set),
        leases.claim(jobs, count, attempts=F("attempts") + 1) as held,
        suppress(ledger.CollectionGoneError),
    ):
        try:
            yield feature_set, held
        except BaseException:  # A full disk or a Ctrl-C is no fault of the images.
            held.update(attempts=F("attempts") - 1)
            raise


@contextmanager
def own_failures(job: Job) -> Iterator[None]:
    """Whatever goes wrong with an image itself becomes an `UnreadableFileError`.

    A failing disk, store or database is not its fault, and is left to stop the batch.
    """
    if job.attempts > MOST_ATTEMPTS:
        raise UnreadableFileError("Reading this image crashed the worker three times.")
    try:
        yield
    except MemoryError as error:
        raise UnreadableFileError("There was not enough memory to read this image.") from error
    except (ArithmeticError, LookupError, ValueError, cv2.error, InvalidRequestError) as error:
        logger.exception("Image %s failed", job.image_id)
        raise UnreadableFileError(f"Texsite failed on this image: {error!r}.") from error


def _lanes(jobs: QuerySet[Job]) -> list[int]:
    """Those with a free job. Stepping from one to the next reads few rows, however many wait."""
    lanes, free = [-1], leases.unclaimed(jobs).order_by("lane").values_list("lane", flat=True)
    while (lane := free.filter(lane__gt=lanes[-1]).first()) is not None:
        lanes.append(lane)
    return lanes[1:]
