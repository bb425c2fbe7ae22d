"""The `texsite` command: Django's management commands, on a site that is always ready."""

import os
import sys
from importlib.metadata import version

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line, load_command_class
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

COMMANDS = ("serve", "ingest", "search", "describe", "partition", "evaluate", "worker")
_MANAGE_SCHEMA = {"migrate", "makemigrations", "showmigrations"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "texsite.settings"
    # Work is spread over processes and request threads, so more threads below would only compete.
    for library in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(library, "1")
    arguments = sys.argv[1:] or ["--help"]
    if arguments == ["--version"]:
        print(version("texsite"))
        return
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(f"Texsite cannot start with these settings: {error}")
    if arguments[0] in ("--help", "-h"):
        print(_overview())
        return
    if arguments[0] not in _MANAGE_SCHEMA:
        _migrate()
    execute_from_command_line(["texsite", *arguments])


def _migrate() -> None:
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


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
