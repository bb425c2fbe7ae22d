"""Partitioning one image, and saving what it found for others."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.imaging.raster import Rendering
from retrieval.models import ClassSet, Image, Partition, Survey
from retrieval.partition import cache, preparing, results
from retrieval.partition.methods import DEFAULT_METHOD, get_method
from retrieval.partition.plans import Plan, TrainingSet
from retrieval.partition.results import Result
from retrieval.services.partitioning import preparations
from retrieval.services.partitioning.preparations import Recipe

_solving = threading.Lock()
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
    preparation = preparations.request(original, recipe)
    return Partition.objects.create(owner=user, image=image, preparation=preparation)


def start_from(class_set: ClassSet, image: Image, survey: Survey | None = None) -> Partition:
    saved = msgspec.convert(class_set.saved, TrainingSet, str_keys=True)
    return Partition.objects.create(
        owner=class_set.owner,
        image=image,
        survey=survey,
        preparation=preparations.request(image.original, msgspec.convert(class_set.recipe, Recipe)),
        plan=_to_json(Plan(saved.mode, tightness=saved.tightness)),
        basis=class_set.saved,
        basis_name=class_set.name,
    )


def plan_of(partition: Partition) -> dict[str, Any]:
    """The plan as JSON, with its defaults filled in."""
    return _to_json(msgspec.convert(partition.plan, Plan, str_keys=True))


def result_of(partition: Partition, plan: dict[str, Any] | None = None) -> Result:
    scene = preparations.scene(partition.preparation)
    texts = map(msgspec.json.encode, (plan or plan_of(partition), partition.basis))
    with _solving:  # A view's tiles arrive together, and should share one answer.
        return _solved(scene, *texts)


def change(partition: Partition, text: bytes) -> Result:
    """Replace the plan with one given as JSON. One that cannot be followed changes nothing."""
    try:
        plan = _to_json(msgspec.json.decode(text, type=Plan))
    except msgspec.DecodeError as error:
        raise InvalidRequestError(f"That change cannot be made: {error}.") from error
    result = result_of(partition, plan)
    with transaction.atomic():
        Partition.objects.filter(pk=partition.pk).update(
            plan=plan,
            legend=_to_json(result.legend),
            version=F("version") + 1,
            updated_at=timezone.now(),
        )
        partition.refresh_from_db(fields=["plan", "version"])
    return result


def record_areas(partition: Partition) -> None:
    unchanged = Partition.objects.filter(pk=partition.pk, version=partition.version)
    unchanged.update(legend=_to_json(result_of(partition).legend))


def save_classes(partition: Partition, name: str) -> ClassSet:
    """Save the examples under a name, or add them to the set that has it."""
    saved, name = result_of(partition).saved, " ".join(name.split())
    if saved is None:
        raise InvalidRequestError("Click an example first.")
    if not 0 < len(name) <= 100:
        raise InvalidRequestError("Give the set a name of up to 100 characters.")
    recipe = _to_json(preparations.resolved_recipe(partition.preparation))
    return _stored_as(partition, name, saved, recipe)


@transaction.atomic
def _stored_as(partition: Partition, name: str, saved: TrainingSet, recipe: object) -> ClassSet:
    class_set, created = ClassSet.objects.get_or_create(
        collection=partition.image.collection,
        owner=partition.owner,
        name=name,
        defaults={"recipe": recipe, "saved": _to_json(saved)},
    )
    if not created:
        known = msgspec.convert(class_set.saved, TrainingSet, str_keys=True)
        if (known.mode, class_set.recipe) != (saved.mode, recipe):
            raise InvalidRequestError(
                f"“{name}” was made with other settings. To add to it, start from it on this "
                "image's page. Or choose another name."
            )
        if partition.basis_name == name:  # The slider was moved with the whole set in view.
            known = msgspec.structs.replace(known, tightness=saved.tightness)
        elif any(style.name == f"Class {number}" for number, style in saved.styles.items()):
            raise InvalidRequestError("Name every class first: they join the set's by name.")
        class_set.saved = _to_json(results.merged(known, saved))
        class_set.save()
    return class_set


def _to_json(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
