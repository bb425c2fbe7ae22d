"""Applying a saved selection or set of classes to every image of a collection."""

from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Image, Measurement, Partition, Preparation, Survey, Task
from retrieval.partition.plans import TrainingSet
from retrieval.services.background import queue, tasks
from retrieval.services.files import downloads
from retrieval.services.partitioning import ignored_areas, partitions, preparations

MAX_IMAGES = 2000
_PREPARING_SHARE = 0.95


@dataclass(frozen=True)
class Row:
    partition: Partition
    areas: list[dict[str, Any] | None]
    """A legend entry for each of the table's classes. Empty until the image is done."""
    problem: str
    has_old_mask: bool


@dataclass(frozen=True)
class Table:
    classes: list[str]
    rows: list[Row]
    totals: list[dict[str, Any]]
    """Each class's hectares, if any image has some, and its share of all classified pixels."""
    percent_done: int
    waiting: int


def start(class_set: ClassSet) -> Survey:
    collection = class_set.collection
    if collection.pending_count:
        raise InvalidRequestError("Wait until the collection has been indexed.")
    if collection.ready_count > MAX_IMAGES:
        raise InvalidRequestError(f"A set can be applied to at most {MAX_IMAGES:,} images.")
    with transaction.atomic(), queue.muted():
        survey = Survey.objects.create(
            collection=collection,
            owner=class_set.owner,
            name=class_set.name,
            recipe=class_set.recipe,
            basis=class_set.saved,
        )
        _add_images(survey)
    queue.wake_workers()
    return survey


def take_new_images(survey: Survey, *, wanted: bool) -> None:
    Survey.objects.filter(pk=survey.pk).update(takes_new_images=wanted)
    survey.takes_new_images = wanted
    add_new_images(Survey.objects.filter(pk=survey.pk))


def add_new_images(surveys: QuerySet[Survey]) -> None:
    """Apply each survey's set to the images that have arrived since."""
    for survey in surveys.filter(takes_new_images=True, basis__isnull=False).only("collection"):
        if _missing_images(survey).exists():
            with transaction.atomic(), queue.muted():
                for held in Survey.objects.select_for_update().filter(pk=survey.pk):
                    _add_images(held)
            queue.wake_workers()


def _missing_images(survey: Survey) -> QuerySet[Image]:
    """The same file under two paths is the same ground, and must not be counted twice."""
    images = Image.objects.filter(collection=survey.collection_id, state=Image.State.READY)
    return images.exclude(original__in=survey.partitions.values("image__original"))


def _add_images(survey: Survey) -> None:
    saved = msgspec.convert(survey.basis, TrainingSet, str_keys=True)
    recipe = msgspec.convert(survey.recipe, preparations.Recipe)
    room = max(MAX_IMAGES - survey.partitions.count(), 0)
    images = list(_missing_images(survey).select_related("original").order_by("path")[: room + 1])
    for image in {image.original_id: image for image in reversed(images[:room])}.values():
        partition = survey.partitions.create(
            owner=survey.owner,
            image=image,
            preparation=preparations.request(image, recipe),
            plan=partitions.first_plan(saved, image),
            basis_name=survey.name,
        )
        Measurement.objects.create(partition=partition)
    if len(images) > room:
        Survey.objects.filter(pk=survey.pk).update(takes_new_images=False)


def cancel(survey: Survey) -> None:
    tasks.cancel(Preparation.objects.filter(partitions__survey=survey))
    # The others wait for their preparations, which can also be retried one by one.
    tasks.cancel(measurable(Measurement.objects.filter(partition__survey=survey)))


def retry(survey: Survey) -> None:
    tasks.retry(Preparation.objects.filter(partitions__survey=survey))
    tasks.retry(Measurement.objects.filter(partition__survey=survey))


def table(survey: Survey) -> Table:
    members = survey.partitions.select_related("image", "preparation", "measurement")
    members = members.defer("plan").order_by("image__path")
    classes = list(dict.fromkeys(e["name"] for p in members for e in p.legend or []))
    rows, done, waiting = [], 0.0, 0
    for partition in members:
        preparation = partition.preparation
        problem = (
            "" if partition.legend else preparation.stop_reason or partition.measurement.stop_reason
        )
        areas = [_total(partition.legend, name) for name in classes] if partition.legend else []
        rows.append(Row(partition, areas, problem, ignored_areas.have_changed(partition)))
        if areas or problem:
            done += 100
        else:
            done += _PREPARING_SHARE * preparation.percent_done
            waiting += 1
    arriving = 0
    if survey.takes_new_images and survey.basis:
        arriving = survey.collection.pending_count + _missing_images(survey).count()
    percent = int(done / max(len(rows) + arriving, 1))
    return Table(classes, rows, _totals(rows, classes), percent, waiting + arriving)


def _totals(rows: list[Row], classes: list[str]) -> list[dict[str, Any]]:
    entries = [area for row in rows for area in row.areas if area]
    totals = [_total(entries, name) or {} for name in classes]
    whole = max(sum(total["pixels"] for total in totals), 1)
    return [total | {"share": total["pixels"] / whole} for total in totals]


def sheet(survey: Survey) -> bytes:
    rows: list[list[object]] = [["image", "class", "hectares", "percent", "pixels", "problem"]]
    for row in table(survey).rows:
        image = row.partition.image.path
        for area in filter(None, row.areas):
            hectares = "" if area["hectares"] is None else f"{area['hectares']:.6f}"
            share = f"{100 * area['share']:.3f}"
            rows.append([image, area["name"], hectares, share, area["pixels"], ""])
        if not row.areas:
            rows.append([image, "", "", "", "", row.problem or "Not measured yet."])
    return downloads.spreadsheet(rows)


def measurable(waiting: QuerySet[Measurement]) -> QuerySet[Measurement]:
    return waiting.filter(partition__preparation__state=Task.State.READY).order_by("pk")


def measure(measurement: Measurement, progress: tasks.Progress) -> None:
    try:
        partitions.record_areas(measurement.partition)
    except preparations.NotPreparedError:  # Its files had gone, and are being made again.
        tasks.enqueue(Measurement.objects.filter(pk=measurement.pk, state=Task.State.WAITING))


def _total(legend: list[dict[str, Any]], name: str) -> dict[str, Any] | None:
    entries = [entry for entry in legend if entry["name"] == name]
    if not entries:
        return None
    measured = [entry["hectares"] for entry in entries if entry["hectares"] is not None]
    sums = {key: sum(entry[key] for entry in entries) for key in ("share", "pixels")}
    return {"name": name, "hectares": sum(measured) if measured else None, **sums}
