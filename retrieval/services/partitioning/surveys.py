"""Applying a saved selection or set of classes to every image of a collection, or of a folder."""

from pathlib import PurePosixPath

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Collection, Image, Measurement, Survey
from retrieval.partition import training_sets
from retrieval.partition.recipes import Recipe
from retrieval.services.background import queue
from retrieval.services.catalogue.filters import in_folder
from retrieval.services.partitioning import partitions, preparations

MAX_IMAGES = 2000


def images_in(
    collection: Collection, folder: str = "", state: str = Image.State.READY
) -> QuerySet[Image]:
    images = collection.images.filter(state=state)
    return in_folder(images, folder) if folder else images


def count(collection: Collection, folder: str = "") -> int:
    """The same file under two paths is the same ground, and counts once."""
    return images_in(collection, folder).values("original").distinct().count()


def folders(collection: Collection) -> list[str]:
    """Some to suggest: those of the first images."""
    paths = images_in(collection).order_by("path").values_list("path", flat=True)[:MAX_IMAGES]
    return sorted({str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]})


def start(class_set: ClassSet, folder: str = "") -> Survey:
    collection, folder = class_set.collection, folder.strip().strip("/")
    if collection.pending_count:
        raise InvalidRequestError("Wait until the collection has been indexed.")
    if (image_count := count(collection, folder)) > MAX_IMAGES:
        raise InvalidRequestError(f"A set can be applied to at most {MAX_IMAGES:,} images.")
    if folder and not image_count:
        raise InvalidRequestError(f"The collection has no folder “{folder}”.")
    saved = partitions.read_set(class_set.saved)
    with transaction.atomic(), queue.muted():
        survey = Survey.objects.create(
            collection=collection,
            owner=class_set.owner,
            name=class_set.name,
            recipe=class_set.recipe,
            basis=class_set.saved,
            folder=folder,
            min_patch=saved.min_patch,
            unit=saved.unit,
        )
        _add_images(survey)
    for _ in range(settings.WORKERS):
        queue.wake_workers()
    return survey


def take_new_images(survey: Survey, *, wanted: bool) -> None:
    Survey.objects.filter(pk=survey.pk).update(takes_new_images=wanted)
    survey.takes_new_images = wanted
    add_new_images(Survey.objects.filter(pk=survey.pk))


def add_new_images(surveys: QuerySet[Survey]) -> None:
    """Apply each survey's set to the images that have arrived since."""
    growing = surveys.filter(takes_new_images=True, basis__isnull=False)
    for survey in growing.only("collection", "folder"):
        if _unsurveyed(survey).exists():
            with transaction.atomic(), queue.muted():
                for held in Survey.objects.select_for_update().filter(pk=survey.pk):
                    _add_images(held)
            queue.wake_workers()


def arriving(survey: Survey) -> int:
    """How many images it is about to take."""
    if not (survey.takes_new_images and survey.basis):
        return 0
    pending = images_in(survey.collection, survey.folder, Image.State.PENDING)
    missing = _unsurveyed(survey).values("original").distinct()
    return pending.count() + missing.count()


def set_min_patch(survey: Survey, min_patch: int) -> None:
    """In every image, over any that was set there."""
    if min_patch == survey.min_patch:
        return
    with transaction.atomic():
        Survey.objects.filter(pk=survey.pk).update(min_patch=min_patch)
        for pk, plan in survey.partitions.select_for_update().values_list("pk", "plan"):
            survey.partitions.filter(pk=pk).update(
                plan=plan | {"min_patch": min_patch}, legend=None, version=F("version") + 1
            )
    survey.min_patch = min_patch


def _unsurveyed(survey: Survey) -> QuerySet[Image]:
    images = images_in(survey.collection, survey.folder)
    return images.exclude(original__in=survey.partitions.values("image__original"))


def _add_images(survey: Survey) -> None:
    saved = msgspec.structs.replace(partitions.read_set(survey.basis), min_patch=survey.min_patch)
    recipe = msgspec.convert(survey.recipe, Recipe)
    room, firsts = max(MAX_IMAGES - survey.partitions.count(), 0), dict[int, Image]()
    for image in _unsurveyed(survey).select_related("original").order_by("path").iterator():
        firsts.setdefault(image.original_id, image)
        if len(firsts) > room:
            Survey.objects.filter(pk=survey.pk).update(takes_new_images=False)
            break
    for image in reversed(list(firsts.values())[:room]):  # The newest task is the first to run.
        partition = survey.partitions.create(
            owner=survey.owner,
            image=image,
            preparation=preparations.request(image, recipe),
            plan=partitions.to_json(training_sets.first_plan(saved, image.original.sha256)),
            basis_name=survey.name,
        )
        Measurement.objects.create(partition=partition)
