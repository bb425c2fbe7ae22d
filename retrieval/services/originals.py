"""Storing originals by their hash, and removing those that nothing uses."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from tempfile import NamedTemporaryFile
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Box, Picture, files, read_header, read_picture
from retrieval.imaging.decoding import WORKING_SIDE
from retrieval.models import Original

GRACE = timedelta(days=1)
_CHUNK = 1024**2


@dataclass(frozen=True)
class Incoming:
    """An image file that has been read and hashed, but not stored."""

    original: Original
    content: IO[bytes]


@contextmanager
def receive(entry: files.Entry) -> Iterator[Incoming]:
    """Read an entry once, so that the bytes that are stored are those that were hashed."""
    with NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as content:
        digest = hashlib.sha256()
        for chunk in _chunks(entry):
            digest.update(chunk)
            content.write(chunk)
            if content.tell() > files.MAX_BYTES:
                limit = files.MAX_BYTES // 1024**3
                raise UnreadableFileError(f"The file is larger than the limit of {limit} GB.")
        size = content.tell()
        if not size:
            raise UnreadableFileError("The file is empty.")
        content.flush()
        header = read_header(content)._asdict()
        yield Incoming(Original(sha256=digest.hexdigest(), size=size, **header), content)


def store(arrivals: Sequence[Incoming]) -> list[Original]:
    """The stored original for each arrival."""
    by_hash = {arrival.original.sha256: arrival for arrival in arrivals}
    rows = [by_hash[sha256].original for sha256 in sorted(by_hash)]
    for row in rows:
        row.used_at = timezone.now()
    # Rows come first: a fresh `used_at` keeps the sweep away, and no file is ever without a row.
    Original.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["sha256"], update_fields=["used_at"]
    )
    for arrival in by_hash.values():
        if not default_storage.exists(arrival.original.file_name):
            default_storage.save(arrival.original.file_name, File(arrival.content))
    return [by_hash[arrival.original.sha256].original for arrival in arrivals]


def open_original(original: Original) -> IO[bytes]:
    try:
        return default_storage.open(original.file_name)
    except FileNotFoundError as error:
        raise UnreadableFileError("The stored file is missing. Upload it again.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise UnreadableFileError(f"The stored file cannot be opened: {error.strerror}.") from error


def picture_of(original: Original, side: int = WORKING_SIDE, crop: Box | None = None) -> Picture:
    with open_original(original) as file:
        return read_picture(file, side=side, crop=crop)


def remove_unused() -> list[Original]:
    """Delete the originals that nothing has used for the grace period."""
    unused = Original.objects.filter(images=None, examples=None, used_at__lt=timezone.now() - GRACE)
    removed = []
    for pk in list(unused.values_list("pk", flat=True)):
        # The file goes under the row's lock, or an upload of the same bytes could count on it.
        with transaction.atomic():
            if original := unused.select_for_update(of=["self"]).filter(pk=pk).first():
                default_storage.delete(original.file_name)
                original.delete()
                removed.append(original)
    return removed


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
