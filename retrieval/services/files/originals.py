"""Storing originals by their hash, and removing those that nothing uses."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Picture, files, folders, read_header, read_picture
from retrieval.imaging.opening import Accompanied
from retrieval.models import Example, Image, Original, Reading

GRACE = timedelta(days=1)
UNREACHABLE = (
    "Its file in a linked folder is out of reach, or has changed. The next scan tries again."
)
_CHUNK = 1024**2


@dataclass(frozen=True)
class Incoming:
    """An image file that has been read and hashed, but not stored."""

    original: Original
    content: IO[bytes]


@contextmanager
def receive(entry: files.Entry) -> Iterator[Incoming]:
    """Read an entry once, so that the bytes that are stored are those that were hashed."""
    with _scratch_file() as content:
        digest = hashlib.sha256()
        for chunk in _chunks(entry):
            digest.update(chunk)
            content.write(chunk)
            check_size(content.tell())
        size = content.tell()
        if not size:
            raise UnreadableFileError("The file is empty.")
        content.flush()
        header = read_header(content)._asdict()
        yield Incoming(Original(sha256=digest.hexdigest(), size=size, **header), content)


def check_size(size: int) -> None:
    if size > files.MAX_BYTES:
        limit = files.MAX_BYTES // 1024**3
        raise UnreadableFileError(f"The file is larger than the limit of {limit} GB.")


def register(rows: Sequence[Original]) -> None:
    """Give each row the id of the original with its hash, which is created if it is new."""
    by_hash = {row.sha256: row for row in rows}
    for row in rows:
        row.used_at = timezone.now()
    Original.objects.bulk_create(
        [by_hash[sha256] for sha256 in sorted(by_hash)],
        update_conflicts=True,
        unique_fields=["sha256"],
        update_fields=["used_at"],
    )
    for row in rows:
        row.pk = by_hash[row.sha256].pk


def store(arrivals: Sequence[Incoming]) -> list[Original]:
    """The stored original for each arrival."""
    # Rows come first: a fresh `used_at` keeps the sweep away, and no file is ever without a row.
    register(rows := [arrival.original for arrival in arrivals])
    for arrival in arrivals:
        if not default_storage.exists(arrival.original.file_name):
            default_storage.save(arrival.original.file_name, File(arrival.content))
    return rows


def open_original(original: Original) -> IO[bytes]:
    """Its bytes, from our storage or else from a linked folder."""
    try:
        return default_storage.open(original.file_name)
    except FileNotFoundError:
        return _open_linked(original)
    except (PermissionError, IsADirectoryError) as error:
        raise UnreadableFileError(f"The stored file cannot be opened: {error.strerror}.") from error


@contextmanager
def opened(reading: Reading) -> Iterator[Accompanied]:
    with open_original(reading.original) as file:
        yield Accompanied(file, reading.extras)


def picture_of(reading: Reading, **options: Any) -> Picture:
    with opened(reading) as source:
        return read_picture(source, ignore=reading.mask, **options)


def kept() -> QuerySet[Original]:
    """Those whose files have not been removed."""
    return Original.objects.filter(used_at__isnull=False)


def in_use() -> QuerySet[Original]:
    """Those that an image, or a search's uploaded example, needs."""
    uses = (Image.objects.all(), Example.objects.filter(uploaded=True))
    images, examples = (Exists(rows.filter(original=OuterRef("pk"))) for rows in uses)
    return Original.objects.filter(images | examples)


def remove_unused() -> list[Original]:
    """Delete the files that nothing has used for the grace period.

    A search that started from a deleted image keeps the row, for its size, but not the file.
    """
    uploaded = Example.objects.filter(original=OuterRef("pk"), uploaded=True)
    imageless = Original.objects.filter(images=None)
    unused = imageless.filter(~Exists(uploaded), used_at__lt=timezone.now() - GRACE)
    removed = []
    for pk in list(unused.values_list("pk", flat=True)):
        # The file goes under the row's lock, or an upload of the same bytes could count on it.
        with transaction.atomic():
            if original := unused.select_for_update(of=["self"]).filter(pk=pk).first():
                default_storage.delete(original.file_name)
                Original.objects.filter(pk=pk).update(used_at=None)
                removed.append(original)
    with transaction.atomic():
        nameless = imageless.filter(examples=None, used_at=None).select_for_update(of=["self"])
        Original.objects.filter(
            pk__in=list(nameless.values_list("pk", flat=True)[:10_000])
        ).delete()
    return removed


@contextmanager
def _scratch_file() -> Iterator[IO[bytes]]:
    """GDAL opens it by name, which Windows forbids for a file that deletes itself."""
    path = settings.FILE_UPLOAD_TEMP_DIR / f"{uuid.uuid4()}.arriving"
    try:
        with path.open("x+b") as file:
            yield file
    finally:
        path.unlink(missing_ok=True)


def _open_linked(original: Original) -> IO[bytes]:
    cause = "The stored file is missing. Upload it again."
    linked = Image.objects.filter(original__sha256=original.sha256, link__isnull=False)
    for root, file, stamp in linked.values_list("link__path", "file", "stamp"):
        with suppress(OSError, UnreadableFileError):
            return folders.open_unchanged(Path(root), os.fsdecode(bytes(file)), stamp)
        cause = UNREACHABLE
    raise UnreadableFileError(cause)


def _chunks(entry: files.Entry) -> Iterator[bytes]:
    try:
        with entry.open() as file:
            while chunk := file.read(_CHUNK):
                yield chunk
    except files.READ_ERRORS as error:
        if "password required" in str(error):
            raise UnreadableFileError("The ZIP needs a password. Unpack it first.") from error
        cause = getattr(error, "strerror", None) or error
        raise UnreadableFileError(f"The file cannot be read: {cause}.") from error
