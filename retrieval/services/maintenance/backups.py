"""A copy of a running site that any later version can restore, into SQLite or PostgreSQL.

It is a folder: `originals/`, and `rows.jsonl.gz`. That file's first line names the migrations that
its rows fit. Then each table has a line with its columns, followed by lines of rows.
"""

import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import IO, Any

import msgspec
from django.apps import apps
from django.core.files import File
from django.core.files.storage import Storage, default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model, QuerySet

from retrieval.errors import InvalidRequestError, TexsiteError
from retrieval.models import Image, Leased, Original, Reading
from retrieval.services.files import originals, renditions
from texsite.storage import AtomicStorage

FORMAT = 1
ROWS = "rows.jsonl.gz"
_LEFT_OUT = {"sessions.Session", "retrieval.PasswordAttempt"}
_BATCH = 200
Progress = Callable[[int, int], object]


def back_up(folder: Path, progress: Progress) -> list[str]:
    """Write a backup, or update an earlier one. Returns the originals that are missing."""
    if folder.exists() and {path.name for path in folder.iterdir()} - {ROWS, "originals", "draft"}:
        raise InvalidRequestError(f"{folder} holds other files. Choose an empty folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "draft").open("wb") as draft:
        with gzip.open(draft, "wb", compresslevel=1) as file, _snapshot_isolation():
            _write_rows(file)
            uploaded = Original.objects.filter(images__link=None, images__isnull=False)
            names = _file_names(originals.kept())
            needed = _file_names(uploaded) | _file_names(
                Original.objects.filter(examples__uploaded=True)
            )
        draft.flush()
        os.fsync(draft.fileno())
    # An original outlives its last use by a day, so those in the rows are all still there.
    absent = _copy(sorted(names), default_storage, _storage_in(folder), progress)
    (folder / "draft").replace(folder / ROWS)
    return sorted(needed.intersection(absent))


def restore(folder: Path, progress: Progress) -> None:
    """Fill an empty site. Rows go into tables like those they came from, and are migrated."""
    if not (folder / ROWS).is_file():
        raise InvalidRequestError(f"{folder} is not a finished backup.")
    tables = {"auth_user", "retrieval_collection"} & set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise InvalidRequestError("This site is in use. Restore into a new, empty one.")
    names = [f"{path.parent.name}/{path.name}" for path in folder.glob("originals/*/[!.]*")]
    _copy(names, _storage_in(folder), default_storage, progress)
    try:
        with gzip.open(folder / ROWS) as file:
            _load_rows(map(msgspec.json.decode, file))
    except (EOFError, gzip.BadGzipFile, msgspec.DecodeError) as error:
        raise InvalidRequestError(
            f"The backup is damaged: {error}. No rows were restored."
        ) from error
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    for model in apps.get_models():
        if issubclass(model, Leased):  # The workers that held them belong to the old site.
            model._default_manager.exclude(lease=None).update(
                lease=None, leased_until=None, attempts=0
            )
    for name in set(names) - _file_names(originals.kept()):  # An updated backup keeps old ones.
        default_storage.delete(name)


def make_thumbnails(progress: Progress) -> None:
    """A backup holds none. One that cannot be made now is made when it is first asked for."""
    ready = Image.objects.filter(state=Image.State.READY)
    wanted = list(ready.values_list("original__sha256", "mask", "extras"))
    for done, stored in enumerate(wanted):
        progress(done, len(wanted))
        with suppress(TexsiteError):
            renditions.THUMBNAIL.open(Reading.of(*stored)).close()


@contextmanager
def _snapshot_isolation() -> Iterator[None]:
    """Read the database as it is now, without holding up anyone who writes."""
    begin = "BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_rows(file: IO[bytes] | gzip.GzipFile) -> None:
    def write(value: object) -> None:
        file.write(msgspec.json.encode(value) + b"\n")

    write({"format": FORMAT, "migrations": MigrationExecutor(connection).loader.graph.leaf_nodes()})
    for model in apps.get_models(include_auto_created=True):
        if model._meta.label not in _LEFT_OUT:
            columns = [field.attname for field in model._meta.concrete_fields]
            write({"table": model._meta.db_table, "columns": columns})
            rows = model._base_manager.order_by("pk").values_list(*columns).iterator(_BATCH)
            for batch in batched(rows, _BATCH):
                write(batch)


def _load_rows(lines: Iterator[Any]) -> None:
    header, executor = next(lines), MigrationExecutor(connection)
    targets = [tuple(node) for node in header["migrations"]]
    if header["format"] != FORMAT or not all(node in executor.loader.graph for node in targets):
        raise InvalidRequestError("This backup comes from a later version. Upgrade Texsite first.")
    executor.migrate(targets)
    models = executor.loader.project_state(targets).apps.get_models(include_auto_created=True)
    by_table = {model._meta.db_table: model for model in models}
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("DELETE FROM auth_permission")
        cursor.execute("DELETE FROM django_content_type")
        for line in lines:
            if isinstance(line, dict):
                model, columns = by_table[line["table"]], line["columns"]
            else:
                _insert(model, columns, line)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _insert(model: type[Model], columns: list[str], rows: list[list[Any]]) -> None:
    fields: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False
    model._default_manager.bulk_create(
        model(
            **{
                name: fields[name].to_python(value)
                for name, value in zip(columns, row, strict=True)
            }
        )
        for row in rows
    )


def _file_names(rows: QuerySet[Original]) -> set[str]:
    return {Original(sha256=sha256).file_name for sha256 in rows.values_list("sha256", flat=True)}


def _storage_in(folder: Path) -> Storage:
    return AtomicStorage(folder / "originals", durable=True)


def _copy(names: list[str], source: Storage, target: Storage, progress: Progress) -> list[str]:
    """Copy the files that the target lacks. Returns those that the source lacks too."""
    absent = []
    for done, name in enumerate(names):
        progress(done, len(names))
        if not target.exists(name):
            try:
                with source.open(name) as file:
                    target.save(name, File(file))
            except FileNotFoundError:
                absent.append(name)
    return absent
