"""Keeping each partition's finished map and summary in step with it, for reports and layers."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import IO, Any, NamedTuple, TypeVar
from uuid import UUID

import msgspec
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.db.models import Exists, OuterRef, Q, QuerySet

from retrieval.errors import NotReadyError
from retrieval.maps import overlaps, summaries
from retrieval.maps.class_map import ClassMap
from retrieval.maps.legends import MapClass
from retrieval.maps.particles import ParticleOptions
from retrieval.models import Measurement, Partition, Subject, Survey, Task
from retrieval.models.reports import SubjectTask
from retrieval.partition import drawing, familiarity, identities
from retrieval.partition.plans import TrainingSet
from retrieval.services.background import queue, tasks
from retrieval.services.partitioning import partitions

VERSION = 1
"""Of summaries. Raising it has every partition measured again."""
_WHOLE, _COUNTED, _PICTURE = "whole.npz", "counted.npz", "picture.jpg"
_BEING_MEASURED = "The map is being measured. Try again in a moment."
Dependent = TypeVar("Dependent", bound=SubjectTask)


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
    ready = [partition for partition in usable if partition.pk not in pending]
    if _without_files(ready[:1]):  # As after a restore. Asking for every file may be slow.
        stale.update(_without_files(ready))
    if stale and not pending:  # Each image that is still to come may change their overlaps again.
        _measure_again(stale)
    return pending | stale


def problem_of(partition: Partition) -> str:
    measurement = partition.measurement
    return partition.preparation.stop_reason if measurement.is_waiting else measurement.stop_reason


def require_files(members: Iterable[Partition]) -> None:
    """Those that have gone are all made again at once."""
    if gone := _without_files(members):
        _measure_again(gone)
        raise NotReadyError(_BEING_MEASURED)


def counted_map(partition: Partition) -> ClassMap:
    """Without the ground that an earlier image of its survey has too."""
    with _open(partition.pk, _COUNTED) as file:
        return ClassMap.load(file)


def whole_map(pk: UUID) -> ClassMap:
    with _open(pk, _WHOLE) as file:
        return ClassMap.load(file)


def picture(partition: Partition) -> bytes:
    with _open(partition.pk, _PICTURE) as file:
        return file.read()


def measurable(waiting: QuerySet[Measurement]) -> QuerySet[Measurement]:
    return waiting.filter(partition__preparation__state=Task.State.READY).order_by("-pk")


def after_measuring(waiting: QuerySet[Dependent]) -> QuerySet[Dependent]:
    """The tasks whose partitions are not about to be prepared or measured."""
    live = Measurement.objects.filter(
        Q(partition=OuterRef("partition")) | Q(partition__survey=OuterRef("survey")),
        state=Task.State.WAITING,
        partition__preparation__state__in=[Task.State.WAITING, Task.State.READY],
    )
    free = waiting.exclude(Exists(live)).exclude(partition__preparation__state=Task.State.WAITING)
    return free.order_by("created_at")


def measure(measurement: Measurement, progress: tasks.Progress) -> None:
    partition = measurement.partition
    subject = partition.survey or partition
    result, plan = partitions.result_of(partition), partitions.read_plan(partition)
    classes = identities.of_map(result.legend, plan, shared_classes(subject))
    whole = counted = result.class_map(classes)
    progress(0.5)
    neighbours = []
    for other in _earlier(partition, overlaps.bounds(whole.grid), _footprints(subject)):
        with suppress(NotReadyError):  # The key then lacks it, so this will be done again.
            counted = overlaps.without_covered(counted, [whole_map(other.partition)])
            neighbours.append(other)
    options = particle_options(subject)
    basis = msgspec.json.decode(partitions.own_basis(partition), type=TrainingSet | None)
    summary = msgspec.structs.replace(
        summaries.summarise(whole, counted, options),
        unfamiliar=familiarity.unfamiliar_share(result, basis),
        aliases=identities.aliases(result, plan, classes),
    )
    _store(partition, _PICTURE, drawing.picture(result.scene))
    for name, class_map in ((_WHOLE, whole), (_COUNTED, counted)):
        class_map.save(file := BytesIO())
        _store(partition, name, file.getvalue())
    unchanged = partitions.alone(partition).filter(version=partition.version)
    unchanged.update(legend=partitions.to_json(result.legend))
    Measurement.objects.filter(pk=measurement.pk).update(
        key=_key(partition, options, neighbours), summary=partitions.to_json(summary)
    )


def remove_unused() -> None:
    storage = storages["derived"]
    with suppress(FileNotFoundError):
        names = storage.listdir("maps")[1]
        used = set(map(str, Measurement.objects.values_list("partition", flat=True)))
        for name in names:
            if name.partition(".")[0] not in used and not name.startswith(".draft"):
                storage.delete(f"maps/{name}")


def _footprints(subject: Subject) -> list[Footprint]:
    if not isinstance(subject, Survey):
        return []
    stopped = [Task.State.FAILED, Task.State.CANCELLED]
    usable = Measurement.objects.filter(partition__survey=subject, summary__isnull=False).exclude(
        Q(state__in=stopped)
        | Q(state=Task.State.WAITING, partition__preparation__state__in=stopped)
    )
    fields = "partition__image__path", "partition", "summary__bounds", "summary__whole__pixels"
    return sorted(Footprint(*row) for row in usable.values_list(*fields) if row[2])


def _earlier(partition: Partition, bounds: Any, footprints: list[Footprint]) -> list[Footprint]:
    earlier = footprints[: bisect_left(footprints, (partition.image.path, partition.pk))]
    return [other for other in earlier if overlaps.meet(bounds, other.bounds)]


def _key(partition: Partition, options: ParticleOptions, neighbours: list[Footprint]) -> str:
    inputs = VERSION, partition.version, partition.image.pixel_size, options, neighbours
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()[:32]


def _measure_again(pks: Iterable[UUID]) -> None:
    tasks.enqueue(Measurement.objects.filter(partition__in=list(pks), state=Task.State.READY))


def _without_files(members: Iterable[Partition]) -> list[UUID]:
    return [
        one.pk for one in members if not storages["derived"].exists(_file_name(one.pk, _COUNTED))
    ]


def _open(pk: UUID, name: str) -> IO[bytes]:
    try:
        return storages["derived"].open(_file_name(pk, name))
    except FileNotFoundError as error:
        _measure_again([pk])
        raise NotReadyError(_BEING_MEASURED) from error


def _store(partition: Partition, name: str, content: bytes) -> None:
    storages["derived"].save(_file_name(partition.pk, name), ContentFile(content))


def _file_name(pk: UUID, name: str) -> str:
    return f"maps/{pk}.{name}"
