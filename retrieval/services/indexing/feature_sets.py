"""Which features a collection keeps, and the jobs that are pending for them."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db import connection
from django.db.models import BigIntegerField, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from retrieval.errors import MethodUnavailableError
from retrieval.methods import DEFAULT_METHOD, METHODS, get_method
from retrieval.models import Collection, FeatureSet, Image, IndexUpdate, Job
from retrieval.services.background import leases, queue
from retrieval.services.background.runner import explain
from retrieval.services.indexing import changes

PAUSE = leases.TERM
UNAVAILABLE_PAUSE = 4 * PAUSE
"""Longer, since each try may wait for a download to time out."""


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    problem: str = ""
    windows_left: int = 0
    """How many large images can so far be found only as a whole."""
    renewing: int = 0
    """How many searchable images are to be described again, such as after a new mask."""

    @property
    def is_busy(self) -> bool:
        return bool(self.left or self.windows_left or self.renewing)

    @property
    def left(self) -> int:
        return self.total - self.done


def current() -> QuerySet[FeatureSet]:
    """The sets whose recipes this version of the code can make."""
    recipes = (Q(method=method.name, recipe=method.recipe) for method in METHODS.values())
    return FeatureSet.objects.filter(reduce(or_, recipes))


def unpaused() -> QuerySet[FeatureSet]:
    return current().filter(Q(paused_until=None) | Q(paused_until__lt=timezone.now()))


def pause(feature_set: FeatureSet, error: Exception) -> None:
    """Stop a set's extraction for a while, and say why, so that it holds up no other.

    While a method cannot run, the default one indexes the collection, so that it can be used.
    """
    problem, duration = f"{explain(error)} Indexing will be tried again.", PAUSE
    if isinstance(error, MethodUnavailableError):
        ensure(feature_set.collection, DEFAULT_METHOD)
        problem, duration = str(error), UNAVAILABLE_PAUSE
    row = FeatureSet.objects.filter(pk=feature_set.pk)
    row.update(problem=problem, paused_until=timezone.now() + duration)


def resume(feature_set: FeatureSet) -> None:
    """Clear the reason for an earlier pause, once work on the set has succeeded."""
    if feature_set.problem:
        FeatureSet.objects.filter(pk=feature_set.pk).update(problem="", paused_until=None)


def ensure(collection: Collection, method_name: str | None = None) -> FeatureSet:
    """A collection's set for a method. A new or outdated one is filled in the background."""
    method = get_method(method_name or collection.method)
    sets = FeatureSet.objects.filter(collection=collection, method=method.name)
    wanted = sets.filter(recipe=method.recipe).select_related("collection")
    if found := wanted.first():
        return found
    if reason := method.unavailable_reason():
        raise MethodUnavailableError(reason)
    with changes.lock_collection(collection.pk):
        if not wanted.exists():
            sets.delete()
            fresh = sets.create(
                collection=collection,
                method=method.name,
                recipe=method.recipe,
                key=uuid.uuid4().hex,
            )
            IndexUpdate.objects.create(feature_set=fresh)
            enqueue(fresh, collection.images.all())
        return wanted.get()


def usable_method(collection: Collection) -> str:
    """The main method or, while that cannot run, the default one that stands in for it."""
    stuck = collection.feature_sets.filter(method=collection.method, size=0).exclude(problem="")
    return DEFAULT_METHOD if stuck.exists() else collection.method


def renew_outdated() -> None:
    outdated = FeatureSet.objects.filter(method__in=METHODS).exclude(pk__in=current())
    for feature_set in outdated.select_related("collection"):
        with suppress(MethodUnavailableError):
            ensure(feature_set.collection, feature_set.method)


def enqueue(feature_set: FeatureSet, images: QuerySet[Image]) -> None:
    """Give each usable image a fresh job. The caller holds the collection's lock."""
    feature_set.jobs.filter(image__in=images).delete()  # Work under way may already be stale.
    usable = images.exclude(state=Image.State.FAILED)
    lane = Coalesce("uploader", 0, output_field=BigIntegerField())
    rows = usable.values_list("pk", Value(feature_set.pk), Value(0), Value(False), lane)
    # The ORM has no INSERT ... SELECT, and a million rows should not pass through Python.
    select, parameters = rows.query.sql_with_params()
    with connection.cursor() as cursor:
        insert = (
            f"INSERT INTO {Job._meta.db_table} (image_id, feature_set_id, attempts, windows, lane)"
        )
        cursor.execute(f"{insert} {select}", parameters)
        if cursor.rowcount:
            queue.wake_indexers()


def progress(collection: Collection, method_name: str | None = None) -> Progress:
    """How many of a collection's images a method can search."""
    method = get_method(method_name or collection.method)
    found = collection.feature_sets.filter(method=method.name, recipe=method.recipe).first()
    return progress_of(found) if found else Progress(0, 0)


def progress_of(feature_set: FeatureSet) -> Progress:
    jobs, size = feature_set.jobs, feature_set.size
    busy, windows = False, 0
    if jobs.exists():
        busy = jobs.filter(windows__in=[False]).exists()
        windows = jobs.filter(windows__in=[True]).count()
    # With no job left, any image that is missing is one on which this method failed.
    total = feature_set.collection.usable_count if busy else size
    renewing = jobs.filter(windows__in=[False]).count() if busy and size >= total else 0
    return Progress(min(size, total), total, feature_set.problem, windows, renewing)
