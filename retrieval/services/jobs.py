"""Claiming extraction jobs, so that a crash counts against the image that caused it alone."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db.models import Exists, F, OuterRef, QuerySet

from retrieval.models import FeatureSet, Job
from retrieval.services import feature_sets, leases, ledger

MOST_ATTEMPTS = 4
"""One in a batch and three alone. Only an attempt in which the process died is counted."""


def sets_with_free(**kind: bool) -> QuerySet[FeatureSet]:
    free = leases.unclaimed(Job.objects.filter(feature_set=OuterRef("pk"), **kind))
    return feature_sets.workable().filter(Exists(free))


@contextmanager
def claim(
    sets: QuerySet[FeatureSet], count: int, *, windows: bool
) -> Iterator[tuple[FeatureSet, QuerySet[Job]] | None]:
    """Hold up to `count` jobs of one of the sets, or nothing if none is free."""
    candidates = list((sets & sets_with_free(windows=windows)).select_related("collection"))
    if not candidates:
        yield None
        return
    feature_set = random.choice(candidates)  # so that a large import starves no other
    jobs = feature_set.jobs.filter(windows=windows).order_by("image_id")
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
