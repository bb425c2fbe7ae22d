"""The background work of an accuracy check: drawing its points, and looking them up on the map."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.conf import settings
from django.core.files.storage import storages
from django.db import transaction

from retrieval.errors import InvalidRequestError
from retrieval.maps import sampling, summaries
from retrieval.maps.class_map import ClassMap
from retrieval.maps.legends import OTHER
from retrieval.maps.runs import Runs
from retrieval.models import Assessment, CheckPoint
from retrieval.partition import references
from retrieval.partition.labels import Frame
from retrieval.partition.strokes import Strokes
from retrieval.services.background import tasks
from retrieval.services.partitioning import (
    assessments,
    map_files,
    partitions,
    reports,
)
from retrieval.services.partitioning.reports import Member, Snapshot

REFERENCE_POINTS = 1000
"""The most that are taken from a file for each mapped class."""


def draw_or_look_up(assessment: Assessment, progress: tasks.Progress) -> None:
    snapshot = reports.settled(assessment.subject)
    if assessment.coverages:
        _look_up(assessment, snapshot, progress)
    elif assessment.reference_name:
        with _reference(assessment) as path:
            _draw(assessment, snapshot, progress, path)
    else:
        _draw(assessment, snapshot, progress, None)


def _draw(
    assessment: Assessment, snapshot: Snapshot, progress: tasks.Progress, reference: Path | None
) -> None:
    size, members = REFERENCE_POINTS if reference else assessment.size, snapshot.included
    reservoir = sampling.Reservoir(size, np.random.default_rng(assessment.pk.int))
    strata, truths = Counter[str](), {}
    for index, member in enumerate(members):
        progress(index / len(members))
        unpainted, coverage = _unpainted(member)
        assessment.coverages[str(member.partition.pk)] = coverage | {
            "strata": coverage["unpainted"]
        }
        strata.update(coverage["unpainted"])
        if reference:
            truths[index] = _reference_map(assessment, snapshot, reference, unpainted)
            unpainted = _within(unpainted, truths[index][0])
        reservoir.add(index, unpainted)
    if set(strata) <= {OTHER.id}:
        raise InvalidRequestError("There is nothing to check: no class lies outside the strokes.")
    counts = dict.fromkeys(strata, size) if reference else sampling.allocate(size, strata)
    points = []
    for number, (_, index, x, y, id) in enumerate(reservoir.draw(counts), 1):
        point = CheckPoint(assessment=assessment, number=number, x=x, y=y, stratum=id, mapped=id)
        point.partition = members[index].partition
        if reference:
            known, ids = truths[index]
            point.truth = ids[known.at(np.array(y), np.array(x))]
        points.append(point)
    if not points:
        raise InvalidRequestError(
            "No reference lies on the map outside its strokes, and painted pixels are no check. "
            "Look at the file's coordinates."
        )
    with transaction.atomic():
        if _save(assessment, snapshot):
            CheckPoint.objects.bulk_create(points, 500)


def _look_up(assessment: Assessment, snapshot: Snapshot, progress: tasks.Progress) -> None:
    points = []
    for index, member in enumerate(members := snapshot.included):
        progress(index / len(members))
        coverage = assessment.coverages.get(str(member.partition.pk))
        if coverage and coverage["key"] != member.partition.measurement.key:
            unpainted, now = _unpainted(member)
            coverage |= now
            own = list(assessment.points.filter(partition=member.partition))
            x, y = np.reshape([(point.x, point.y) for point in own], (-1, 2)).T
            for point, number in zip(own, unpainted.at(x, y).tolist(), strict=True):
                point.mapped = "" if number == unpainted.no_data else unpainted.class_of(number).id
            points += own
    with transaction.atomic():
        CheckPoint.objects.bulk_update(points, ["mapped"], 500)
        _save(assessment, snapshot)


def _save(assessment: Assessment, snapshot: Snapshot) -> bool:
    """False if it has been deleted meanwhile."""
    classes = {kind.id: kind for kind in assessments.choices(snapshot)}
    former = {kind.id: kind for kind in assessment.all_classes if kind.id not in classes}
    updated = Assessment.objects.filter(pk=assessment.pk).update(
        classes=list(classes.values()),
        former_classes=list(former.values()),
        coverages=assessment.coverages,
        unmatched=assessment.unmatched,
    )
    return bool(updated)


def _unpainted(member: Member) -> tuple[ClassMap, dict[str, Any]]:
    """The part of an image's map that can be checked, and what a `Coverage` says of it."""
    assert member.row.summary
    whole, aliases = (
        map_files.load(member.partition.pk, map_files.COUNTED),
        member.row.summary.aliases,
    )
    classes = {
        n: OTHER if aliases.get(kind.id) == OTHER.id else kind for n, kind in whole.classes.items()
    }
    unpainted = whole = replace(whole, classes=classes)
    plan = partitions.read_plan(member.partition)
    if plan.mode == "paint" and plan.strokes:
        strokes = Strokes(plan.strokes)
        unpainted = whole.without(lambda strip: strokes.labels(strip) > 0)
    before, after = summaries.areas_by_id(whole), summaries.areas_by_id(unpainted)
    return unpainted, {
        "key": member.partition.measurement.key,
        "unpainted": {id: area.size for id, area in after.items() if area.pixels},
        "painted": {id: (area - after[id]).size for id, area in before.items()},
    }


def _reference_map(
    assessment: Assessment, snapshot: Snapshot, path: Path, class_map: ClassMap
) -> tuple[Runs, list[str]]:
    """The file's class at each pixel, as an index in a list of ids, or 0."""
    grid, is_alone = class_map.grid, len(snapshot.members) == 1
    if not (is_alone or grid.is_on_earth):
        raise InvalidRequestError(
            "A reference file for several images needs them all georeferenced."
        )
    frame = Frame(grid.width, grid.height, grid.ground, is_alone)
    found = references.read(path, frame, assessment.reference_field, snapshot.report.classes)
    assessment.unmatched = sorted({*assessment.unmatched, *found.unmatched})[:20]
    return Runs.of(map(found.strokes.labels, class_map.runs.strips())), found.ids


def _within(class_map: ClassMap, known: Runs) -> ClassMap:
    return class_map.without(lambda strip: known.decoded(strip) == 0)


@contextmanager
def _reference(assessment: Assessment) -> Iterator[Path]:
    storage, name = storages["derived"], assessments.reference_file(assessment)
    if not storage.exists(name):
        raise InvalidRequestError("The reference file is no longer here. Import it again.")
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        with storage.open(name) as file, (path := Path(scratch, "labels")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path
