"""Which features a collection keeps, and the jobs that are owed for them."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db import connection
from django.db.models import BigIntegerField, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from retrieval.errors import MethodUnavailableError
from retrieval.methods import DEFAULT_METHOD, METHODS, get_method
from retrieval.models import Collection, FeatureSet, Image, Job
from retrieval.services import leases, ledger, queue

PAUSE = leases.TERM
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    problem: str = ""
    windows_left: int = 0
    """How many large images can so far be found only as a whole."""

    @property
    def is_busy(self) -> bool:
        return bool(self.left or self.windows_left)

    @property
    def left(self) -> int:
        return self.total - self.done


def current() -> QuerySet[FeatureSet]:
    """The sets whose recipes this version of the code can make."""
    recipes = (Q(method=method.name, recipe=method.recipe) for method in METHODS.values())
    return FeatureSet.objects.filter(reduce(or_, recipes))


def workable() -> QuerySet[FeatureSet]:
    return current().filter(Q(paused_until=None) | Q(paused_until__lt=timezone.now()))


@contextmanager
def attempt(feature_set: FeatureSet) -> Iterator[None]:
    """Work on a set. If that fails, the set says why and rests, so that it holds up no other.

    While a method cannot run, the default one indexes the collection, so that it can be used.
    """
    row = FeatureSet.objects.filter(pk=feature_set.pk)
    try:
        yield
    except MethodUnavailableError as error:
        ensure(feature_set.collection, DEFAULT_METHOD)
        row.update(problem=str(error), paused_until=timezone.now() + 4 * PAUSE)
    except Exception as error:
        logger.exception("Indexing %s failed", feature_set.collection)
        cause = getattr(error, "strerror", None) or type(error).__name__
        problem = f"Indexing was interrupted ({cause}), and will be tried again."
        row.update(problem=problem, paused_until=timezone.now() + PAUSE)
    else:
        if feature_set.problem:
            row.update(problem="", paused_until=None)


def ensure(collection: Collection, method_name: str | None = None) -> FeatureSet:
    """A collection's set for a method. A new or outdated one is filled in the background."""
    method = get_method(method_name or collection.method)
    sets = FeatureSet.objects.filter(collection=collection, method=method.name)
    wanted = sets.filter(recipe=method.recipe).select_related("collection")
    if found := wanted.first():
        return found
    if obstacle := method.obstacle():
        raise MethodUnavailableError(obstacle)
    with ledger.locked(collection.pk):
        if not wanted.exists():
            sets.delete()
            fresh = sets.create(
                collection=collection,
                method=method.name,
                recipe=method.recipe,
                key=uuid.uuid4().hex,
            )
            owe(fresh, collection.images.all())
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


def owe(feature_set: FeatureSet, images: QuerySet[Image]) -> None:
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
            queue.wake_workers()


def progress(collection: Collection, method_name: str | None = None) -> Progress:
    """How many of a collection's images a method can search."""
    method = get_method(method_name or collection.method)
    found = collection.feature_sets.filter(method=method.name, recipe=method.recipe).first()
    return progress_of(found) if found else Progress(0, 0)


def progress_of(feature_set: FeatureSet) -> Progress:
    jobs, size, busy, windows = feature_set.jobs, feature_set.size, False, 0
    if jobs.exists():
        busy, windows = (
            jobs.filter(windows__in=[False]).exists(),
            jobs.filter(windows__in=[True]).count(),
        )
    # With no job left, any image that is missing is one on which this method failed.
    total = feature_set.collection.usable_count if busy else size
    return Progress(min(size, total), total, feature_set.problem, windows)
