"""The `texsite` command: Django's management commands, on a site that is always ready."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line, load_command_class
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

COMMANDS = (
    "serve",
    "ingest",
    "search",
    "classify",
    "group",
    "describe",
    "partition",
    "apply",
    "evaluate",
    "worker",
    "audit",
    "backup",
    "restore",
)
_MANAGE_SCHEMA = {"migrate", "makemigrations", "showmigrations", "restore"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "texsite.settings"
    # Work is spread over processes and request threads, so more threads below would only compete.
    for library in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(library, "1")
    # glibc keeps freed blocks of up to 32 MB, which would add a third to a very large picture.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "64m")
    arguments = sys.argv[1:] or ["--help"]
    if arguments == ["--version"]:
        print(version("texsite"))
        return
    try:
        with _loading():
            django.setup()
            if arguments[0] in COMMANDS:
                load_command_class("retrieval", arguments[0])
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(f"Texsite cannot start with these settings: {error}")
    if arguments[0] in ("--help", "-h"):
        print(_overview())
        return
    if arguments[0] not in _MANAGE_SCHEMA:
        try:
            _migrate()
        except DatabaseError as error:
            sys.exit(f"Texsite cannot use its database: {error}")
    execute_from_command_line(["texsite", *arguments])


@contextmanager
def _loading() -> Iterator[None]:
    """Loaded code is never garbage. Walking it again and again took a third of a command's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _migrate() -> None:
    with FileLock(settings.DATA_DIR / "migrate.lock"), connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # Other machines may be starting too.
            cursor.execute("SELECT pg_advisory_lock(hashtext('texsite migrate'))")
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_advisory_unlock_all()")


def _overview() -> str:
    rows = [f"  {name:<10} {load_command_class('retrieval', name).help}" for name in COMMANDS]
    return "\n".join(
        [
            "Usage: texsite COMMAND [--help]\n",
            *rows,
            f"\nData folder: {settings.DATA_DIR} (set TEXSITE_DATA_DIR to change it)",
            "`texsite help` also lists Django's own commands, such as changepassword.",
        ]
    )
