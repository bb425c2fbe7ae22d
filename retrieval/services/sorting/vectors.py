"""A collection's images as the vectors by which they are labelled and grouped."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from retrieval.errors import InvalidRequestError, NotReadyError
from retrieval.methods import DEFAULT_METHOD, METHODS, get_method
from retrieval.methods.texture import Calibrated
from retrieval.models import Collection, FeatureSet, IndexUpdate, Job, Task
from retrieval.services.indexing import calibrations, feature_sets, features
from retrieval.sorting.embedding import Embedding, space_of
from retrieval.texture.arrays import Floats, Integers

MAX_IMAGES = 250_000
_METHODS = [name for name, method in METHODS.items() if space_of(method)]


class Vectors(NamedTuple):
    """In order of id."""

    ids: Integers
    originals: Integers
    vectors: Floats


def method_for(collection: Collection) -> str:
    """Its main method, or `texture` in place of a paper's."""
    name = feature_sets.usable_method(collection)
    return name if name in _METHODS else DEFAULT_METHOD


def after_indexing[Row: Task](
    tasks: QuerySet[Row], collection: str = "collection"
) -> QuerySet[Row]:
    """The tasks whose collections have been described and calibrated."""
    jobs, updates = _pending(OuterRef(collection))
    return tasks.filter(~Exists(jobs), ~Exists(updates)).order_by("created_at")


def indexed_set(collection: Collection) -> FeatureSet:
    """For a task that `after_indexing` holds back. It waits again if the set is new."""
    feature_set = feature_sets.ensure(collection, method_for(collection))
    if feature_set.problem:
        raise InvalidRequestError(feature_set.problem)
    if not feature_set.size and any(rows.exists() for rows in _pending(collection.pk)):
        raise NotReadyError("The collection is being indexed.")
    return feature_set


def space_for(feature_set: FeatureSet) -> Calibrated:
    space = space_of(get_method(feature_set.method))
    assert space
    return space


def stored_embedding(feature_set: FeatureSet) -> Embedding:
    space = space_for(feature_set)
    return Embedding(space, calibrations.in_use(feature_set).by_space.get(space.name, {}))


def read(feature_set: FeatureSet, embedding: Embedding, ids: Iterable[int]) -> Vectors:
    """Of those of the images that have features."""
    blocks = features.WHOLE.some(feature_set, sorted(ids))
    parts = [(block.ids, block.groups, embedding(block.vectors)) for block in blocks]
    if not parts:
        return Vectors(np.empty(0, int), np.empty(0, int), np.empty((0, 0), np.float32))
    found, originals, vectors = map(np.concatenate, zip(*parts, strict=True))
    order = found.argsort()
    return Vectors(found[order], originals[order], vectors[order])


def check_count(count: int, work: str) -> None:
    if count > MAX_IMAGES:
        raise InvalidRequestError(f"{work} takes up to {MAX_IMAGES:,} images, not {count:,}.")


def _pending(collection: OuterRef | int) -> tuple[QuerySet[Job], QuerySet[IndexUpdate]]:
    """Of its sets that sorting can use. One that has a problem is not waited for."""
    own: dict[str, object] = {
        "feature_set__collection": collection,
        "feature_set__in": feature_sets.current().filter(method__in=_METHODS),
        "feature_set__problem": "",
    }
    return Job.objects.filter(**own), IndexUpdate.objects.filter(**own, state=Task.State.WAITING)
