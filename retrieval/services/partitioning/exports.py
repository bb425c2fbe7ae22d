"""Files for GIS programs, written in the background."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.models import Export, Partition, Survey
from retrieval.partition import exports, painting
from retrieval.partition.result import Result
from retrieval.services.background import queue, tasks
from retrieval.services.partitioning import partitions, preparations, surveys

RETENTION = timedelta(days=1)


def of_partition(
    partition: Partition, format: str, min_patch: int, *, strokes_only: bool = False
) -> Export:
    partitions.result_of(partition)
    if strokes_only and not partition.plan.get("strokes"):
        raise InvalidRequestError("Nothing has been painted yet.")
    stem = PurePosixPath(partition.image.name).stem[:150]
    return _request(
        partition,
        f"{stem}-{'strokes' if strokes_only else 'partition'}",
        format,
        1 if strokes_only else min_patch,
        partition=partition,
        plan=partitions.plan_of(partition) | ({"mode": "paint"} if strokes_only else {}),
        strokes_only=strokes_only,
    )


def of_survey(survey: Survey, format: str, min_patch: int) -> Export:
    if format not in exports.VECTOR_FORMATS:
        raise InvalidRequestError("A whole collection is exported as polygons.")
    if surveys.table(survey).waiting:
        raise InvalidRequestError("Wait until every image has been measured.")
    return _request(survey, survey.name.replace("/", "-"), format, min_patch, survey=survey)


def open_file(export: Export) -> IO[bytes]:
    return storages["derived"].open(_file_name(export))


def remove_old() -> None:
    storage, old = storages["derived"], timezone.now() - RETENTION
    Export.objects.filter(created_at__lt=old).delete()
    with suppress(FileNotFoundError):
        for name in storage.listdir("exports")[1]:
            if storage.get_modified_time(f"exports/{name}") < old:
                storage.delete(f"exports/{name}")


def _request(
    source: Partition | Survey, stem: str, format: str, min_patch: int, **subject: object
) -> Export:
    export = Export.objects.create(
        owner=source.owner, name=f"{stem}.{format}", format=format, min_patch=min_patch, **subject
    )
    queue.wake_workers()
    return export


def _file_name(export: Export) -> str:
    return f"exports/{export.pk}"


def write(export: Export, progress: tasks.Progress) -> None:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        path = Path(scratch, f"partition.{export.format}")
        if export.partition:
            result = partitions.result_of(export.partition, export.plan)
            if export.strokes_only:
                result = painting.strokes_alone(result)
            exports.export(result, path, export.partition.image.path, export.min_patch)
        elif export.survey:
            _write_survey(export.survey, path, export.min_patch, progress)
        with path.open("rb") as file:
            storages["derived"].save(_file_name(export), File(file))


def _write_survey(survey: Survey, path: Path, min_patch: int, progress: tasks.Progress) -> None:
    done = survey.partitions.filter(legend__isnull=False).select_related("image", "preparation")
    grounds = {p: preparations.scene(p.preparation).ground for p in done.order_by("image__path")}
    # Pixel coordinates have no place on a map, so they are kept only if there is no map.
    placed = {p: ground.crs for p, ground in grounds.items() if ground and ground.is_on_earth}
    members = list(placed or grounds)

    def named_results() -> Iterator[tuple[str, Result]]:
        for count, partition in enumerate(members):
            progress(count / len(members))
            yield partition.image.path, partitions.result_of(partition)

    exports.write_layer(named_results(), path, next(iter(placed.values()), None), min_patch)
