"""Partitioning one image."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from retrieval.errors import ConflictError, InvalidRequestError, NotFoundError
from retrieval.imaging.raster import Rendering
from retrieval.maps import legends, units
from retrieval.models import ClassSet, Image, Measurement, Partition
from retrieval.partition import cache, preparing, training_sets
from retrieval.partition.methods import DEFAULT_METHOD, get_method
from retrieval.partition.plans import Plan, TrainingSet, check_size
from retrieval.partition.recipes import Recipe
from retrieval.partition.result import Result
from retrieval.partition.scene import Scene
from retrieval.services.background import tasks
from retrieval.services.partitioning import preparations

_solving: WeakValueDictionary[UUID, threading.Lock] = WeakValueDictionary()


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
    saved = read_set(class_set.saved)
    if source := saved.sources.get(image.original.sha256):
        saved = msgspec.structs.replace(saved, min_patch=source.min_patch)
    return Partition.objects.create(
        owner=class_set.owner,
        image=image,
        preparation=preparations.request(image, msgspec.convert(class_set.recipe, Recipe)),
        plan=to_json(training_sets.first_plan(saved, image.original.sha256)),
        basis=class_set.saved,
        basis_name=class_set.name,
    )


def alone(partition: Partition) -> QuerySet[Partition]:
    return Partition.objects.filter(pk=partition.pk)


def basis_of(partition: Partition) -> dict[str, Any] | None:
    """The set that it started from, as JSON."""
    return partition.survey.basis if partition.survey else partition.basis


def read_set(saved: Any) -> TrainingSet:
    return msgspec.convert(saved, TrainingSet, str_keys=True)


def read_plan(partition: Partition) -> Plan:
    return msgspec.convert(partition.plan, Plan, str_keys=True)


def plan_of(partition: Partition) -> dict[str, Any]:
    """The plan as JSON, with its defaults filled in."""
    return to_json(read_plan(partition))


@lru_cache(maxsize=8)
def own_basis(partition: Partition) -> bytes:
    """The set as this image uses it, or null, as JSON text. It never changes, and may be large."""
    if saved := basis_of(partition):
        image = partition.preparation.original.sha256
        return msgspec.json.encode(training_sets.for_image(read_set(saved), image))
    return b"null"


def result_of(partition: Partition, plan: dict[str, Any] | None = None) -> Result:
    scene = preparations.scene(partition.preparation)
    text = msgspec.json.encode((plan or plan_of(partition)) | {"unit": ""})
    # A view's tiles arrive together, and should share one answer.
    with _solving.setdefault(partition.pk, threading.Lock()):
        return _solved(scene, text, own_basis(partition), partition.image.pixel_size)


@lru_cache(maxsize=8)
def _solved(scene: Scene, plan: bytes, basis: bytes, pixel_size: float | None) -> Result:
    return replace(cache.solved(scene, plan, basis), pixel_size=pixel_size)


def forget_results() -> None:
    """For a worker, which will not need them again. Each holds its scene's features in memory."""
    _solved.cache_clear()
    preparations.close_scenes()


def legend_in_words(partition: Partition, result: Result) -> list[dict[str, Any]]:
    unit = units.area_unit(result.whole, partition.plan.get("unit", ""))
    return legends.in_words(result.legend, unit)


def change(partition: Partition, text: bytes, version: int | None = None) -> Result:
    """Replace the plan with one given as JSON. One that cannot be followed changes nothing.

    With a `version`, the change is refused if the partition has had another since.
    """
    try:
        plan = msgspec.json.decode(text, type=Plan)
    except msgspec.DecodeError as error:
        raise InvalidRequestError(f"That change cannot be made: {error}.") from error
    check_size(plan.strokes)
    _check_new_clicks(partition, plan)
    result = result_of(partition, to_json(plan))
    legend, expected = to_json(result.legend), {} if version is None else {"version": version}
    with transaction.atomic():
        changed = (
            alone(partition)
            .filter(**expected)
            .update(
                plan=to_json(plan),
                legend=legend,
                version=F("version") + 1,
                updated_at=timezone.now(),
            )
        )
        if not alone(partition).exists():
            raise NotFoundError("This partition has been deleted.")
        partition.refresh_from_db(fields=["plan", "version"])
        tasks.retry(Measurement.objects.filter(partition=partition))
    if not changed:
        raise ConflictError("The partition has been changed meanwhile.")
    return result


def _check_new_clicks(partition: Partition, plan: Plan) -> None:
    """An old click on no data is kept, and counts again if its pixels come back."""
    if not (clicks := plan.all_clicks):  # The stored strokes then need no decoding.
        return
    for click in clicks - read_plan(partition).all_clicks:
        preparations.scene(partition.preparation).cell_at(click.x, click.y)


def adjust(partition: Partition, **settings: object) -> None:
    """Change some of the plan's settings, and keep the rest."""
    plan = plan_of(partition)
    if plan | settings != plan:
        change(partition, msgspec.json.encode(plan | settings), partition.version)


def to_json(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
