"""Comparing methods on a collection that was uploaded in class folders."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from retrieval.errors import InvalidRequestError, TexsiteError
from retrieval.evaluation import Labelled, Trial, label
from retrieval.methods import get_method
from retrieval.models import Collection, Evaluation, Feature, Image
from retrieval.services import leases, originals, queue

MOST_IMAGES = 5000
"""A larger collection is judged by this many of its images, those with the lowest hashes."""
MOST_ATTEMPTS = 3
logger = logging.getLogger(__name__)


def classes(collection: Collection) -> list[str]:
    return sorted(set(label(list(_sampled(collection).values_list("path", flat=True)))) - {""})


def start(collection: Collection, methods: Sequence[str]) -> Evaluation:
    names = [get_method(name).name for name in dict.fromkeys(methods)]
    if not names:
        raise InvalidRequestError("Choose at least one method.")
    if collection.pending_count:
        raise InvalidRequestError("Wait until the collection has been indexed.")
    classes(collection)  # refuses a collection that has none
    evaluation, _ = Evaluation.objects.get_or_create(
        collection=collection, methods=names, finished_at=None
    )
    queue.wake_workers("evaluate")
    return evaluation


def waiting() -> QuerySet[Evaluation]:
    return leases.unclaimed(Evaluation.objects.filter(finished_at=None)).order_by("pk")


def run_one() -> bool:
    """Measure the next method of the oldest waiting evaluation. False if there is none."""
    if not waiting().exists():
        return False
    with leases.claim(waiting(), 1, attempts=F("attempts") + 1) as held:
        evaluation = held.select_related("collection").first()
        if evaluation is None:
            return False
        reports, errors = evaluation.reports, evaluation.errors
        name, *later = (name for name in evaluation.methods if name not in reports | errors)
        try:
            reports[name] = _measure(evaluation, name, held)
        except TexsiteError as error:
            errors[name] = str(error)
        except Exception as error:
            logger.exception("Evaluating %s failed", name)
            errors[name] = f"The method failed: {error!r}."
        finished_at = None if later else timezone.now()
        held.update(reports=reports, errors=errors, attempts=0, finished_at=finished_at)
    return True


def _measure(evaluation: Evaluation, name: str, held: QuerySet[Evaluation]) -> dict[str, Any]:
    if evaluation.attempts > MOST_ATTEMPTS:
        raise TexsiteError("The worker stopped three times while it measured this method.")

    def progress(done: int, total: int) -> None:
        share = (evaluation.methods.index(name) + 0.8 * done / total) / len(evaluation.methods)
        held.update(percent_done=int(100 * share))

    method, labelled = get_method(name), _labelled(evaluation.collection)
    report = Trial(method, list(labelled.values()), progress=progress).report(method.ranking())
    pairs = [(pk, item.label) for pk, item in labelled.items()]
    worst = [[pairs[place] for place in (miss.query, *miss.results)] for miss in report.worst]
    return asdict(report) | {"worst": worst}


def _sampled(collection: Collection) -> QuerySet[Image]:
    described = Feature.objects.filter(
        feature_set=collection.feature_sets.order_by("-size").first()
    )
    return Image.objects.filter(pk__in=described.order_by("lot").values("image")[:MOST_IMAGES])


def _labelled(collection: Collection) -> dict[int, Labelled]:
    some = _sampled(collection).select_related("original").order_by()
    chosen = sorted(some, key=lambda image: image.path)
    return {
        i.pk: Labelled(
            i.path,
            kind,
            i.original.sha256,
            partial(originals.picture_of, i.original, ignore=i.mask),
        )
        for i, kind in zip(chosen, label([image.path for image in chosen]), strict=True)
        if kind
    }
