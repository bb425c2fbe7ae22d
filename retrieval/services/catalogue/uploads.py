"""Large files, sent in chunks so that a dropped connection loses little."""

import shutil
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from filelock import FileLock

from retrieval.errors import InvalidRequestError
from retrieval.imaging import files
from retrieval.models import Collection, Upload
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services.catalogue import ingest, refusals

RETENTION = timedelta(days=7)


def begin(user: User, collection: Collection, path: str, size: int, fingerprint: str) -> Upload:
    """The upload of this file, begun now or earlier."""
    if not 0 < size <= files.MAX_BYTES:
        raise InvalidRequestError(f"A file may be up to {files.MAX_BYTES // 1024**3} GB.")
    if len(path) > MAX_PATH_LENGTH:
        raise InvalidRequestError(f"The path is over {MAX_PATH_LENGTH} characters.")
    same = {"path": files.clean_name(path), "size": size, "fingerprint": fingerprint[:100]}
    upload = collection.uploads.filter(uploader=user, receipt__isnull=True, **same).first()
    # The part file, the copy that is hashed and the stored original exist together for a moment.
    needed = 3 * size - (received(upload) if upload else 0)
    if shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR).free < needed:
        raise InvalidRequestError("The server's disk has too little room for this file.")
    return upload or collection.uploads.create(uploader=user, **same)


def received(upload: Upload) -> int:
    if upload.receipt is not None:
        return upload.size
    return _part(upload).stat().st_size if _part(upload).exists() else 0


def append(upload: Upload, offset: int, length: int, chunk: IO[bytes]) -> None:
    """Add a chunk if it is the next one. Any other is ignored, so sending one twice is safe."""
    if offset + length > upload.size:
        raise InvalidRequestError("The file is longer than was announced.")
    with _lock(upload):
        if offset == received(upload):
            with _part(upload).open("ab") as part:
                shutil.copyfileobj(chunk, part)


def finish(upload: Upload, zip_encoding: str = "") -> ingest.Receipt:
    """Add the file. Asking again gives the same receipt, since the first may have been lost."""
    with _lock(upload):
        upload.refresh_from_db(fields=["receipt"])
        if upload.receipt is not None:
            return msgspec.convert(upload.receipt, ingest.Receipt)
        if received(upload) != upload.size:
            raise InvalidRequestError("The file has not arrived whole. Add it again to carry on.")
        entry = files.Entry(upload.path, partial(files.open_file, _part(upload)))
        entries = files.unpack(entry, zip_encoding)
        refusals.forget(upload.collection, upload.uploader, [upload.path])
        receipt = ingest.add_files(upload.collection, entries, upload.uploader)
        if receipt.unclear_zips:  # It need not be sent again once an encoding has been chosen.
            return receipt
        Upload.objects.filter(pk=upload.pk).update(receipt=msgspec.to_builtins(receipt))
        _part(upload).unlink()
    return receipt


def remove_abandoned() -> None:
    """Also clears what a killed process left in the folder of files in transit."""
    cutoff = timezone.now() - RETENTION
    Upload.objects.filter(created_at__lt=cutoff).delete()
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < cutoff.timestamp():
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _part(upload: Upload) -> Path:
    return settings.FILE_UPLOAD_TEMP_DIR / f"{upload.pk}.part"


def _lock(upload: Upload) -> FileLock:
    return FileLock(_part(upload).with_suffix(".lock"))
