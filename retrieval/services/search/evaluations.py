"""Comparing methods on a collection that was uploaded in class folders."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.evaluation import Labelled, Trial, label
from retrieval.methods import get_method
from retrieval.models import Collection, Evaluation, Feature, Image, Task
from retrieval.services.background import queue, tasks
from retrieval.services.background.runner import explain
from retrieval.services.files import originals

MAX_IMAGES = 5000
"""A larger collection is judged by this many of its images, those with the lowest hashes."""
_DESCRIBING_SHARE = 0.8


def classes(collection: Collection) -> list[str]:
    return sorted(set(label(list(_sampled(collection).values_list("path", flat=True)))) - {""})


def start(collection: Collection, methods: Sequence[str]) -> Evaluation:
    names = [get_method(name).name for name in dict.fromkeys(methods)]
    if not names:
        raise InvalidRequestError("Choose at least one method.")
    if collection.pending_count:
        raise InvalidRequestError("Wait until the collection has been indexed.")
    classes(collection)  # refuses a collection that has none
    under_way = collection.evaluations.filter(methods=names, state=Task.State.WAITING).first()
    evaluation = under_way or collection.evaluations.create(methods=names)
    queue.wake_workers()
    return evaluation


def measure_next_method(evaluation: Evaluation, progress: tasks.Progress) -> None:
    """One method a turn, so that other work can come in between. A failed one stops no other."""
    reports, errors = evaluation.reports, evaluation.errors
    left = [name for name in evaluation.methods if name not in reports | errors]
    if not left:
        return
    finished, count = len(reports | errors), len(evaluation.methods)

    def report(done: int, total: int) -> None:
        progress((finished + _DESCRIBING_SHARE * done / total) / count)

    try:
        reports[left[0]] = _measure(evaluation, left[0], report)
    except Exception as error:
        errors[left[0]] = explain(error)
    row = Evaluation.objects.filter(pk=evaluation.pk)
    row.update(reports=reports, errors=errors)
    if left[1:]:
        tasks.enqueue(row.filter(state=Task.State.WAITING))


def _measure(
    evaluation: Evaluation, name: str, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    method, labelled = get_method(name), _labelled(evaluation.collection)
    report = Trial(method, list(labelled.values()), progress=progress).report(method.ranking())
    pairs = [(pk, item.label) for pk, item in labelled.items()]
    worst = [[pairs[place] for place in (miss.query, *miss.results)] for miss in report.worst]
    return asdict(report) | {"worst": worst}


def _sampled(collection: Collection) -> QuerySet[Image]:
    described = Feature.objects.filter(
        feature_set=collection.feature_sets.order_by("-size").first()
    )
    return Image.objects.filter(
        pk__in=described.order_by("pixel_hash").values("image")[:MAX_IMAGES]
    )


def _labelled(collection: Collection) -> dict[int, Labelled]:
    some = _sampled(collection).select_related("original").order_by()
    chosen = sorted(some, key=lambda image: image.path)
    return {
        i.pk: Labelled(
            i.path,
            kind,
            i.original.sha256,
            partial(originals.picture_of, i.reading),
        )
        for i, kind in zip(chosen, label([image.path for image in chosen]), strict=True)
        if kind
    }
