"""Keeping each partition's finished map and summary in step with it, for reports and layers."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.db.models import Exists, F, FloatField, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Cast

from retrieval.errors import NotReadyError
from retrieval.maps import overlaps, summaries
from retrieval.maps.class_map import ClassMap
from retrieval.maps.legends import MapClass
from retrieval.maps.particles import ParticleOptions
from retrieval.maps.summaries import Summary
from retrieval.models import Measurement, Partition, Subject, Survey, Task
from retrieval.models.reports import SubjectTask
from retrieval.partition import drawing, familiarity, identities
from retrieval.partition.plans import TrainingSet
from retrieval.services.background import queue, tasks
from retrieval.services.partitioning import map_files, partitions, preparations

VERSION = 2
"""Of summaries. Raising it has every partition measured again."""
MAX_KEPT_PIXELS = 50_000_000
"""A larger survey keeps no features, which take up to 60 bytes of disk a pixel."""


class Footprint(NamedTuple):
    """Of a measured image. Where two overlap, the ground counts for the one that sorts first."""

    path: str
    partition: UUID
    bounds: list[float] | None
    pixels: int


def particle_options(subject: Subject) -> ParticleOptions:
    return msgspec.convert(subject.particles, ParticleOptions)


def shared_classes(subject: Subject) -> dict[int, MapClass] | None:
    if isinstance(subject, Partition):
        return None
    return identities.of_set(partitions.read_set(subject.basis)) if subject.basis else {}


def refresh(subject: Subject, members: Sequence[Partition]) -> set[UUID]:
    """Have what is missing or out of date measured. Returns the partitions that are waiting."""
    for partition in members:
        if not hasattr(partition, "measurement"):
            partition.measurement = Measurement.objects.get_or_create(partition=partition)[0]
            queue.wake_workers()
    footprints, options = _footprints(subject), particle_options(subject)

    def is_stale(partition: Partition) -> bool:
        bounds = (partition.measurement.summary or {}).get("bounds")
        return partition.measurement.key != _key(
            partition, options, _earlier(partition, bounds, footprints)
        )

    usable = [partition for partition in members if not problem_of(partition)]
    pending = {partition.pk for partition in usable if partition.measurement.is_waiting}
    stale = {partition.pk for partition in usable if is_stale(partition)} - pending
    ready = [partition.pk for partition in usable if partition.pk not in pending]
    if map_files.lacking(ready[:1]):  # As after a restore. Asking for every file may be slow.
        stale.update(map_files.lacking(ready))
    if stale and not pending:  # Each image that is still to come may change their overlaps again.
        map_files.measure_again(stale)
    return pending | stale


def problem_of(partition: Partition) -> str:
    measurement = partition.measurement
    return partition.preparation.stop_reason if measurement.is_waiting else measurement.stop_reason


def measurable(waiting: QuerySet[Measurement]) -> QuerySet[Measurement]:
    return waiting.filter(partition__preparation__state=Task.State.READY).order_by("-pk")


def after_measuring[Dependent: SubjectTask](waiting: QuerySet[Dependent]) -> QuerySet[Dependent]:
    """The tasks whose partitions are not about to be prepared or measured."""
    live = Measurement.objects.filter(
        Q(partition=OuterRef("partition")) | Q(partition__survey=OuterRef("survey")),
        state=Task.State.WAITING,
        partition__preparation__state__in=[Task.State.WAITING, Task.State.READY],
    )
    free = waiting.exclude(Exists(live)).exclude(partition__preparation__state=Task.State.WAITING)
    return free.order_by("created_at")


def measure(measurement: Measurement, progress: tasks.Progress) -> None:
    """Other particles or overlaps need only the stored map, and not the prepared image."""
    partition = measurement.partition
    subject, map_key = partition.survey or partition, _map_key(partition)
    if measurement.key.startswith(map_key) and not map_files.lacking([partition.pk]):
        known = msgspec.convert(measurement.summary, Summary, str_keys=True)
        whole = map_files.load(partition.pk, map_files.WHOLE)
        facts = _SceneFacts(known.unfamiliar, known.aliases)
    else:
        whole, facts = _make_map(partition)
    progress(0.5)
    counted, neighbours = whole, []
    for other in _earlier(partition, overlaps.bounds(whole.grid), _footprints(subject)):
        with suppress(NotReadyError):  # The key then lacks it, so this will be done again.
            counted = overlaps.without_covered(
                counted, [map_files.load(other.partition, map_files.WHOLE)]
            )
            neighbours.append(other)
    options = particle_options(subject)
    summary = msgspec.structs.replace(
        summaries.summarise(whole, counted, options), **facts._asdict()
    )
    map_files.store(partition.pk, map_files.COUNTED, counted)
    Measurement.objects.filter(pk=measurement.pk).update(
        key=_key(partition, options, neighbours), summary=partitions.to_json(summary)
    )


class _SceneFacts(NamedTuple):
    """What a summary says that only the prepared image can tell."""

    unfamiliar: float | None
    aliases: dict[str, str]


def _make_map(partition: Partition) -> tuple[ClassMap, _SceneFacts]:
    result, plan = partitions.result_of(partition), partitions.read_plan(partition)
    partitions.forget_results()
    shared = shared_classes(partition.survey or partition)
    classes = identities.of_map(result.legend, plan, shared)
    basis = msgspec.json.decode(partitions.own_basis(partition), type=TrainingSet | None)
    facts = _SceneFacts(
        familiarity.unfamiliar_share(result, basis), identities.aliases(result, plan, shared)
    )
    # Until the new key is stored, the old one must not vouch for the new files.
    Measurement.objects.filter(partition=partition).update(key="")
    map_files.store(partition.pk, map_files.PICTURE, drawing.picture(result.scene))
    map_files.store(partition.pk, map_files.WHOLE, whole := result.class_map(classes))
    unchanged = partitions.alone(partition).filter(version=partition.version)
    unchanged.update(legend=partitions.to_json(result.legend))
    if _should_drop_features(partition):
        preparations.drop_features(partition.preparation)
    return whole, facts


def _should_drop_features(partition: Partition) -> bool:
    """Whether it is of a large survey, and nobody is at work on its prepared image."""
    preparation = partition.preparation
    others = preparation.partitions.exclude(pk=partition.pk)
    is_shared = others.filter(Q(survey=None) | Q(measurement__state=Task.State.WAITING)).exists()
    is_edited = preparation.finished_at and partition.updated_at > preparation.finished_at
    if not partition.survey or is_shared or is_edited:
        return False
    pixels = Cast("image__original__width", FloatField()) * F("image__original__height")
    return partition.survey.partitions.aggregate(all=Sum(pixels))["all"] > MAX_KEPT_PIXELS


def _footprints(subject: Subject) -> list[Footprint]:
    if not isinstance(subject, Survey):
        return []
    stopped = [Task.State.FAILED, Task.State.CANCELLED]
    own = Measurement.objects.filter(partition__in=subject.partitions.all())
    usable = own.filter(summary__isnull=False).exclude(
        Q(state__in=stopped)
        | Q(state=Task.State.WAITING, partition__preparation__state__in=stopped)
    )
    fields = "partition__image__path", "partition", "summary__bounds", "summary__whole__pixels"
    return sorted(Footprint(*row) for row in usable.values_list(*fields) if row[2])


def _earlier(partition: Partition, bounds: Any, footprints: list[Footprint]) -> list[Footprint]:
    earlier = footprints[: bisect_left(footprints, (partition.image.path, partition.pk))]
    return [other for other in earlier if overlaps.meet(bounds, other.bounds)]


def _key(partition: Partition, options: ParticleOptions, neighbours: list[Footprint]) -> str:
    return _map_key(partition) + _digest(options, neighbours)


def _map_key(partition: Partition) -> str:
    return _digest(VERSION, partition.version, partition.image.pixel_size)


def _digest(*inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()[:16]
