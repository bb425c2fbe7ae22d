"""Maps and tables as files, written in the background."""

import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from retrieval.errors import InvalidRequestError, NotReadyError
from retrieval.maps import layers
from retrieval.models import Assessment, Export, Partition, Subject, Survey, Task
from retrieval.partition import exports, painting
from retrieval.partition.result import Result
from retrieval.services.background import queue, tasks
from retrieval.services.files import downloads
from retrieval.services.partitioning import (
    assessments,
    measurements,
    partitions,
    report_tables,
    reports,
)
from retrieval.sheets import workbooks

RETENTION = timedelta(days=1)
PLACED_PNG = "png.zip"
TABLE_FORMATS = {"xlsx": "All tables (XLSX)", "csv": "Table of areas (CSV)"}
FORMATS = exports.FORMATS | {PLACED_PNG: "PNG with world file"} | TABLE_FORMATS
SURVEY_FORMATS = {name: FORMATS[name] for name in (*exports.VECTOR_FORMATS, *TABLE_FORMATS)}


def formats_of(partition: Partition, result: Result) -> dict[str, str]:
    """Those worth offering. A survey has the tables of its own partitions."""
    unfit = [
        "png" if result.scene.ground else PLACED_PNG,
        *(TABLE_FORMATS if partition.survey_id else ()),
    ]
    return {name: title for name, title in FORMATS.items() if name not in unfit}


def request(
    subject: Subject,
    format: str,
    table: str = "areas",
    *,
    strokes_only: bool = False,
    allow_partial: bool = False,
) -> Export:
    """`table` is for CSV. A survey's file that is allowed to lack images says that it does."""
    export = Export(owner=subject.owner, format=format, table=table if format == "csv" else "")
    if isinstance(subject, Survey):
        if format not in SURVEY_FORMATS:
            raise InvalidRequestError("A survey is exported as polygons or as tables.")
        export.survey, export.is_partial = subject, allow_partial
        if (snapshot := reports.refreshed(subject)).arriving:
            raise InvalidRequestError("Wait until the new images have been added.")
        _missing(export, snapshot)
    else:
        export.partition, export.plan = subject, partitions.plan_of(subject)
        if format in TABLE_FORMATS:
            reports.refreshed(subject)  # As for a survey, the measuring can start.
        elif strokes_only:
            if not export.plan["strokes"]:
                raise InvalidRequestError("Nothing has been painted yet.")
            export.strokes_only, export.plan = True, export.plan | {"mode": "paint", "min_patch": 1}
    export.name = _name(export)
    export.save()
    queue.wake_workers()
    return export


def renewed(export: Export) -> Export:
    """If its file has gone, as after a restore, it is written again."""
    if export.state == Task.State.READY and not storages["derived"].exists(_file_name(export)):
        tasks.enqueue(Export.objects.filter(pk=export.pk, state=Task.State.READY))
        export.refresh_from_db()
    return export


def open_file(export: Export) -> IO[bytes]:
    if renewed(export).is_waiting:
        raise NotReadyError("The file is being written. Ask again when the export is ready.")
    if export.stop_reason:
        raise InvalidRequestError(export.stop_reason)
    return storages["derived"].open(_file_name(export))


def remove_old() -> None:
    storage, old = storages["derived"], timezone.now() - RETENTION
    Export.objects.filter(created_at__lt=old).delete()
    with suppress(FileNotFoundError):
        for name in storage.listdir("exports")[1]:
            if storage.get_modified_time(f"exports/{name}") < old:
                storage.delete(f"exports/{name}")


def write(export: Export, progress: tasks.Progress) -> None:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        path = Path(scratch, f"partition.{export.format}")
        if export.partition and export.format not in TABLE_FORMATS:
            _write_map(export, export.partition, path)
        else:
            snapshot = reports.settled(export.subject)
            missing = _missing(export, snapshot)
            writer = _write_tables if export.format in TABLE_FORMATS else _write_layer
            writer(export, snapshot, path, progress)
            note = report_tables.shortfall(snapshot.report, missing)
            Export.objects.filter(pk=export.pk).update(name=_name(export, note))
        with path.open("rb") as file:
            storages["derived"].save(_file_name(export), File(file))


def _write_map(export: Export, partition: Partition, path: Path) -> None:
    if reason := partition.preparation.stop_reason:
        raise InvalidRequestError(f"The image is not prepared. {reason}")
    result = partitions.result_of(partition, export.plan)
    if export.strokes_only:
        result = painting.strokes_alone(result)
    if export.format == PLACED_PNG:
        (folder := path.with_name("files")).mkdir()
        exports.export(result, folder / export.name.removesuffix(".zip"))
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)
    else:
        exports.export(result, path, partition.image.path)


def _write_layer(
    export: Export, snapshot: reports.Snapshot, path: Path, progress: tasks.Progress
) -> None:
    maps = reports.maps_of(snapshot.placed or snapshot.included, progress)
    layers.write_report(snapshot.report, maps, path)


def _write_tables(
    export: Export, snapshot: reports.Snapshot, path: Path, progress: tasks.Progress
) -> None:
    outcome = assessments.latest_outcome(snapshot)
    if outcome and outcome.is_waiting:
        raise NotReadyError("The accuracy is being worked out.")
    tables = report_tables.of_snapshot(snapshot, outcome, progress)
    if export.format == "xlsx":
        workbooks.write(tables, path)
    elif export.table in tables:
        downloads.write_spreadsheet(tables[export.table], path)
    else:
        raise InvalidRequestError(f"The report has no table of {export.table} yet.")


def _missing(export: Export, snapshot: reports.Snapshot) -> dict[str, str]:
    """The images that the file will lack, with the reasons. It raises unless that was allowed."""
    report, waiting = snapshot.report, {one.row.name for one in snapshot.members if one.is_waiting}
    lacking = report.left_out if export.format in TABLE_FORMATS else report.off_the_map
    missing = {name: reason for name, reason in lacking.items() if name not in waiting}
    if missing and not export.is_partial:
        name, reason = next(iter(missing.items()))
        raise InvalidRequestError(
            f"The file would lack {len(missing):,} of {len(report.rows):,} images. "
            f"{name}: {reason} Try them again, or ask for a partial export."
        )
    return missing


def _name(export: Export, note: str = "") -> str:
    if export.partition:
        stem = PurePosixPath(export.partition.image.name).stem
        kind = "strokes" if export.strokes_only else export.table or "partition"
    else:
        stem, kind = str(export.survey).replace("/", "-"), export.table
    # A file's name has at most 255 bytes, and a letter up to four.
    stem = stem.encode()[:140].decode(errors="ignore")
    ending = f"{note}.{export.format}"
    return f"{stem}-{kind}{ending}" if kind else stem + ending


def _file_name(export: Export) -> str:
    return f"exports/{export.pk}"


def startable(waiting: QuerySet[Export]) -> QuerySet[Export]:
    checks = Assessment.objects.filter(
        Q(partition=OuterRef("partition")) | Q(survey=OuterRef("survey")), state=Task.State.WAITING
    )
    return measurements.after_measuring(waiting).exclude(Exists(checks))
