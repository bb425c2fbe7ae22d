"""The figures of a partition or a survey as they stand, and the settings that they depend on."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError, NotReadyError
from retrieval.maps import pictures
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.maps.legends import LegendEntry, MapClass
from retrieval.maps.reports import Report, Row, by_id
from retrieval.maps.summaries import Summary
from retrieval.models import Column, Image, Measurement, Partition, Subject, Survey, Task
from retrieval.partition import identities, plans, training_sets
from retrieval.services.background import tasks
from retrieval.services.partitioning import (
    ignored_areas,
    map_files,
    measurements,
    partitions,
    surveys,
)
from retrieval.sheets.values import as_text

_PREPARING_SHARE = 0.95


class Member(NamedTuple):
    partition: Partition
    row: Row
    is_waiting: bool
    is_corrected: bool
    has_old_mask: bool


@dataclass(frozen=True)
class Snapshot:
    """A report as it is now, with the partitions that its rows come from."""

    subject: Subject
    members: list[Member]
    report: Report
    arriving: int = 0
    """Images that a survey is about to take."""

    @property
    def waiting(self) -> int:
        return sum(member.is_waiting for member in self.members) + self.arriving

    @property
    def percent_done(self) -> int:
        done = sum(
            _PREPARING_SHARE * one.partition.preparation.percent_done if one.is_waiting else 100
            for one in self.members
        )
        return int(done / max(len(self.members) + self.arriving, 1))

    @property
    def included(self) -> list[Member]:
        """Those that are in the totals."""
        return [one for one in self.members if not self.report.why_left_out(one.row)]

    @property
    def placed(self) -> list[Member]:
        """Those of them that are on the Earth."""
        return [one for one in self.included if one.row.summary and one.row.summary.bounds]

    @property
    def least_familiar(self) -> Partition:
        return next(one.partition for one in self.members if one.row is self.report.unfamiliar[0])

    @property
    def key(self) -> str:
        """It changes whenever a map does."""
        keys = [one.partition.measurement.key for one in self.included]
        return f"{zlib.crc32(''.join(keys).encode()):x}"

    def mosaic_grid(self) -> Grid:
        return pictures.mosaic_grid(
            [one.row.summary.grid for one in self.placed if one.row.summary]
        )


def refreshed(subject: Subject) -> Snapshot:
    """Whatever is out of date is sent to be measured, and counts as waiting."""
    if isinstance(subject, Partition) and subject.survey_id:
        raise InvalidRequestError("This map is part of a survey. Use the survey's report.")
    found = partitions_of(subject).select_related("image__original", "preparation", "measurement")
    own = sorted(found.defer("basis"), key=lambda one: (one.image.path, one.pk))
    waiting, shared = measurements.refresh(subject, own), measurements.shared_classes(subject)
    column = subject.specimen_column if isinstance(subject, Survey) else None
    corrected = _corrected(subject, own) if isinstance(subject, Survey) else set()
    members = [
        Member(
            one,
            _row(one, shared, column, is_waiting=one.pk in waiting),
            one.pk in waiting,
            one in corrected,
            ignored_areas.have_changed(one),
        )
        for one in own
    ]
    report = Report([member.row for member in members], shared or {}, options_of(subject)["unit"])
    return Snapshot(
        subject, members, report, surveys.arriving(subject) if isinstance(subject, Survey) else 0
    )


def settled(subject: Subject) -> Snapshot:
    """For a task: with every map measured, and its files at hand."""
    found = refreshed(subject)
    if any(member.is_waiting for member in found.members):
        raise NotReadyError("The map is being measured.")
    map_files.require(member.partition.pk for member in found.included)
    if not found.included:
        reasons = found.report.left_out.values()
        raise InvalidRequestError(next(iter(reasons), "The survey has no images."))
    return found


def maps_of(members: list[Member], progress: tasks.Progress) -> Iterator[tuple[str, ClassMap]]:
    for done, member in enumerate(members):
        progress(done / len(members))
        yield member.row.name, map_files.load(member.partition.pk, map_files.COUNTED)


def options_of(subject: Subject) -> dict[str, Any]:
    """As `configure` takes them."""
    particles = measurements.particle_options(subject)
    if isinstance(subject, Partition):
        plan = partitions.read_plan(subject)
        return {"unit": plan.unit, "min_patch": plan.min_patch, "particles": particles}
    own = {"unit": subject.unit, "min_patch": subject.min_patch, "particles": particles}
    return own | {"specimen_column": subject.specimen_column}


def configure(subject: Subject, **changes: Any) -> None:
    """Any of `unit`, `min_patch`, `particles` and, for a survey, `specimen_column`."""
    options = options_of(subject) | changes
    stored = {"particles": partitions.to_json(options["particles"])}
    if isinstance(subject, Partition):
        partitions.adjust(subject, unit=options["unit"], min_patch=options["min_patch"])
    else:
        surveys.set_min_patch(subject, options["min_patch"])
        stored |= {name: options[name] for name in ("unit", "specimen_column")}
    type(subject).objects.filter(pk=subject.pk).update(**stored)
    for name, value in stored.items():
        setattr(subject, name, value)
    failed = Measurement.objects.filter(
        partition__in=partitions_of(subject), state=Task.State.FAILED
    )
    tasks.retry(failed)


def specimen_of(image: Image, column: Column | None) -> str:
    if column is None:
        return image.folder
    return as_text(image.metadata[column.key]) if column.key in image.metadata else ""


def partitions_of(subject: Subject) -> QuerySet[Partition]:
    return subject.partitions.all() if isinstance(subject, Survey) else partitions.alone(subject)


def _row(
    partition: Partition,
    shared: dict[int, MapClass] | None,
    column: Column | None,
    *,
    is_waiting: bool,
) -> Row:
    legend = msgspec.convert(partition.legend or [], list[LegendEntry])
    classes = identities.of_map(legend, partitions.read_plan(partition), shared)
    problem, stored = measurements.problem_of(partition), partition.measurement.summary
    summary = msgspec.convert(None if is_waiting else stored, Summary | None, str_keys=True)
    image = partition.image
    return Row(image.path, by_id(legend, classes), summary, problem, specimen_of(image, column))


def _corrected(survey: Survey, members: list[Partition]) -> set[Partition]:
    """Those whose maps someone has changed. A new name or colour changes no map."""
    if not (changed := [partition for partition in members if partition.version]):
        return set()
    saved = msgspec.structs.replace(partitions.read_set(survey.basis), min_patch=survey.min_patch)
    return {
        one
        for one in changed
        if plans.as_drawn(partitions.read_plan(one))
        != plans.as_drawn(training_sets.first_plan(saved, one.image.original.sha256))
    }
