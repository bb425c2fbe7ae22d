"""Applying a saved selection or set of classes to every image of a collection."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Image, Partition, Preparation, Survey, Task
from retrieval.services import downloads, leases, partitions, preparations, queue

MOST_IMAGES = 2000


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
    if collection.ready_count > MOST_IMAGES:
        raise InvalidRequestError(f"A set can be applied to at most {MOST_IMAGES:,} images.")
    images = collection.images.filter(state=Image.State.READY).select_related("original")
    # The same file under two paths is the same ground, and must not be counted twice.
    distinct = {image.original_id: image for image in images.order_by("-path")}
    with transaction.atomic(), queue.muted():
        survey = Survey.objects.create(
            collection=collection, owner=class_set.owner, name=class_set.name
        )
        for image in distinct.values():
            partitions.start_from(class_set, image, survey)
    queue.wake_workers("partition")
    return survey


def preparations_of(survey: Survey) -> QuerySet[Preparation]:
    return Preparation.objects.filter(pk__in=survey.partitions.values("preparation"))


def table(survey: Survey) -> Table:
    members = survey.partitions.select_related("image", "preparation").defer("basis", "plan")
    members = members.order_by("image__path")
    classes = list(dict.fromkeys(e["name"] for p in members for e in p.legend or []))
    rows, done, waiting = [], 0.0, 0
    for partition in members:
        preparation = partition.preparation
        stopped = preparation.state in (Task.State.FAILED, Task.State.CANCELLED)
        problem = (preparation.error or "Cancelled.") if stopped else ""
        areas = [_total(partition.legend, name) for name in classes] if partition.legend else []
        rows.append(Row(partition, areas, problem))
        done += 100 if areas or stopped else 0.95 * preparation.percent_done
        waiting += not (areas or stopped)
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


def unmeasured() -> QuerySet[Partition]:
    owed = Partition.objects.filter(survey__isnull=False, legend__isnull=True)
    return leases.unclaimed(owed.filter(preparation__state=Task.State.READY))


def measure_next() -> bool:
    if not unmeasured().exists():
        return False
    with leases.claim(unmeasured(), 1) as held:
        if partition := held.first():
            with suppress(preparations.NotPreparedError):
                partitions.record_areas(partition)
    return True


def _total(legend: list[dict[str, Any]], name: str) -> dict[str, Any] | None:
    entries = [entry for entry in legend if entry["name"] == name]
    if not entries:
        return None
    measured = [entry["hectares"] for entry in entries if entry["hectares"] is not None]
    sums = {key: sum(entry[key] for entry in entries) for key in ("share", "pixels")}
    return {"name": name, "hectares": sum(measured) if measured else None, **sums}
