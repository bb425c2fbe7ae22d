"""Applying a saved selection or set of classes to every image of a collection."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Image, Measurement, Partition, Preparation, Survey, Task
from retrieval.services.background import queue, tasks
from retrieval.services.files import downloads
from retrieval.services.partitioning import partitions, preparations

MAX_IMAGES = 2000
_PREPARING_SHARE = 0.95


@dataclass(frozen=True)
class Row:
    partition: Partition
    areas: list[dict[str, Any] | None]
    """A legend entry for each of the table's classes. Empty until the image is done."""
    problem: str


@dataclass(frozen=True)
class Table:
    classes: list[str]
    rows: list[Row]
    hectares: list[float | None]
    percent_done: int
    waiting: int


def start(class_set: ClassSet) -> Survey:
    collection = class_set.collection
    if collection.pending_count:
        raise InvalidRequestError("Wait until the collection has been indexed.")
    if collection.ready_count > MAX_IMAGES:
        raise InvalidRequestError(f"A set can be applied to at most {MAX_IMAGES:,} images.")
    images = collection.images.filter(state=Image.State.READY).select_related("original")
    # The same file under two paths is the same ground, and must not be counted twice.
    distinct = {image.original_id: image for image in images.order_by("-path")}
    with transaction.atomic(), queue.muted():
        survey = Survey.objects.create(
            collection=collection, owner=class_set.owner, name=class_set.name
        )
        for image in distinct.values():
            Measurement.objects.create(partition=partitions.start_from(class_set, image, survey))
    queue.wake_workers()
    return survey


def cancel(survey: Survey) -> None:
    tasks.cancel(Preparation.objects.filter(partitions__survey=survey))
    # The others wait for their preparations, which can also be retried one by one.
    tasks.cancel(measurable(Measurement.objects.filter(partition__survey=survey)))


def retry(survey: Survey) -> None:
    tasks.retry(Preparation.objects.filter(partitions__survey=survey))
    tasks.retry(Measurement.objects.filter(partition__survey=survey))


def table(survey: Survey) -> Table:
    members = survey.partitions.select_related("image", "preparation", "measurement")
    members = members.defer("basis", "plan").order_by("image__path")
    classes = list(dict.fromkeys(e["name"] for p in members for e in p.legend or []))
    rows, done, waiting = [], 0.0, 0
    for partition in members:
        preparation = partition.preparation
        problem = (
            "" if partition.legend else preparation.stop_reason or partition.measurement.stop_reason
        )
        areas = [_total(partition.legend, name) for name in classes] if partition.legend else []
        rows.append(Row(partition, areas, problem))
        if areas or problem:
            done += 100
        else:
            done += _PREPARING_SHARE * preparation.percent_done
            waiting += 1
    hectares = [
        (_total([a for row in rows for a in row.areas if a], name) or {}).get("hectares")
        for name in classes
    ]
    return Table(classes, rows, hectares, int(done / max(len(rows), 1)), waiting)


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
