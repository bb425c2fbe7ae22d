"""Partitioning one image."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from retrieval.errors import ConflictError, InvalidRequestError, NotFoundError
from retrieval.imaging.raster import Rendering
from retrieval.models import ClassSet, Image, Partition
from retrieval.partition import cache, preparing, training_sets
from retrieval.partition.methods import DEFAULT_METHOD, get_method
from retrieval.partition.plans import MAX_POINTS, MAX_STROKES, Plan, TrainingSet
from retrieval.partition.result import Result
from retrieval.services.partitioning import preparations
from retrieval.services.partitioning.preparations import Recipe

_solving: WeakValueDictionary[UUID, threading.Lock] = WeakValueDictionary()
_solved = lru_cache(maxsize=8)(cache.solved)


def start(
    user: User,
    image: Image,
    method: str = DEFAULT_METHOD,
    tile: int | None = None,
    bands: Sequence[int] = (),
    class_set: ClassSet | None = None,
) -> Partition:
    """A new partition. With a `class_set`, that gives the method, tile size and bands."""
    if class_set:
        return start_from(class_set, image)
    original = image.original
    if len(bands) == 2:
        raise InvalidRequestError("Choose one band, or three.")
    cell = preparing.cell_size(method, tile, original.width, original.height)
    if bands and max(bands) > preparations.band_count(original):
        raise InvalidRequestError(f"This image has no band {max(bands)} to choose.")
    recipe = Recipe(method, cell if get_method(method).has_tiles else None, Rendering(tuple(bands)))
    preparation = preparations.request(image, recipe)
    return Partition.objects.create(owner=user, image=image, preparation=preparation)


def start_from(class_set: ClassSet, image: Image) -> Partition:
    saved = msgspec.convert(class_set.saved, TrainingSet, str_keys=True)
    return Partition.objects.create(
        owner=class_set.owner,
        image=image,
        preparation=preparations.request(image, msgspec.convert(class_set.recipe, Recipe)),
        plan=first_plan(saved, image),
        basis=class_set.saved,
        basis_name=class_set.name,
    )


def first_plan(saved: TrainingSet, image: Image) -> dict[str, Any]:
    """The plan that applies a set. An image that the set was painted on has its strokes back."""
    painting = saved.paintings.get(image.original.sha256)
    strokes = painting.strokes if painting else ()
    return to_json(Plan(saved.mode, tightness=saved.tightness, strokes=strokes))


def basis_of(partition: Partition) -> dict[str, Any] | None:
    """The set that it started from, as JSON."""
    return partition.survey.basis if partition.survey else partition.basis


def plan_of(partition: Partition) -> dict[str, Any]:
    """The plan as JSON, with its defaults filled in."""
    return to_json(msgspec.convert(partition.plan, Plan, str_keys=True))


def result_of(partition: Partition, plan: dict[str, Any] | None = None) -> Result:
    scene = preparations.scene(partition.preparation)
    basis = msgspec.convert(basis_of(partition), TrainingSet | None, str_keys=True)
    basis = basis and training_sets.for_image(basis, partition.preparation.original.sha256)
    texts = map(msgspec.json.encode, (plan or plan_of(partition), basis))
    # A view's tiles arrive together, and should share one answer.
    with _solving.setdefault(partition.pk, threading.Lock()):
        return _solved(scene, *texts)


def change(partition: Partition, text: bytes, version: int | None = None) -> Result:
    """Replace the plan with one given as JSON. One that cannot be followed changes nothing.

    With a `version`, the change is refused if the partition has had another since.
    """
    try:
        plan = msgspec.json.decode(text, type=Plan)
    except msgspec.DecodeError as error:
        raise InvalidRequestError(f"That change cannot be made: {error}.") from error
    check_size(plan)
    result = result_of(partition, to_json(plan))
    expected = {} if version is None else {"version": version}
    with transaction.atomic():
        changed = Partition.objects.filter(pk=partition.pk, **expected).update(
            plan=to_json(plan),
            legend=to_json(result.legend),
            version=F("version") + 1,
            updated_at=timezone.now(),
        )
        if not Partition.objects.filter(pk=partition.pk).exists():
            raise NotFoundError("This partition has been deleted.")
        partition.refresh_from_db(fields=["plan", "version"])
    if not changed:
        raise ConflictError("The partition has been changed meanwhile.")
    return result


def check_size(plan: Plan) -> None:
    points = sum(len(ring) for stroke in plan.strokes for ring in (stroke.points, *stroke.holes))
    if len(plan.strokes) > MAX_STROKES or points > MAX_POINTS:
        raise InvalidRequestError(
            f"A partition holds up to {MAX_STROKES:,} strokes, with {MAX_POINTS:,} points in all."
        )


def record_areas(partition: Partition) -> None:
    unchanged = Partition.objects.filter(pk=partition.pk, version=partition.version)
    unchanged.update(legend=to_json(result_of(partition).legend))


def to_json(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
