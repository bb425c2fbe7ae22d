"""The files of measured maps. One that has gone is made again."""

from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import IO
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import storages

from retrieval.errors import NotReadyError
from retrieval.maps.class_map import ClassMap
from retrieval.models import Measurement, Task
from retrieval.services.background import tasks

WHOLE, COUNTED = "whole.npz", "counted.npz"
"""A partition's map, and the same without the ground that an earlier image of its survey has."""
PICTURE = "picture.jpg"
_BEING_MEASURED = "The map is being measured. Try again in a moment."


def load(partition: UUID, name: str) -> ClassMap:
    with _open(partition, name) as file:
        return ClassMap.load(file)


def picture(partition: UUID) -> bytes:
    with _open(partition, PICTURE) as file:
        return file.read()


def store(partition: UUID, name: str, content: ClassMap | bytes) -> None:
    if isinstance(content, ClassMap):
        content.save(file := BytesIO())
        content = file.getvalue()
    storages["derived"].save(_file_name(partition, name), ContentFile(content))


def lacking(partitions: Iterable[UUID]) -> list[UUID]:
    exists, names = storages["derived"].exists, (WHOLE, COUNTED, PICTURE)
    return [pk for pk in partitions if not all(exists(_file_name(pk, name)) for name in names)]


def require(partitions: Iterable[UUID]) -> None:
    """Those that have gone are all made again at once."""
    if gone := lacking(partitions):
        measure_again(gone)
        raise NotReadyError(_BEING_MEASURED)


def measure_again(partitions: Iterable[UUID]) -> None:
    tasks.enqueue(
        Measurement.objects.filter(partition__in=list(partitions), state=Task.State.READY)
    )


def remove_unused() -> None:
    storage = storages["derived"]
    with suppress(FileNotFoundError):
        names = storage.listdir("maps")[1]
        used = set(map(str, Measurement.objects.values_list("partition", flat=True)))
        for name in names:
            if name.partition(".")[0] not in used and not name.startswith(".draft"):
                storage.delete(f"maps/{name}")


def _open(partition: UUID, name: str) -> IO[bytes]:
    try:
        return storages["derived"].open(_file_name(partition, name))
    except FileNotFoundError as error:
        measure_again([partition])
        raise NotReadyError(_BEING_MEASURED) from error


def _file_name(partition: UUID, name: str) -> str:
    return f"maps/{partition}.{name}"
