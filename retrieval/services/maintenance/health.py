"""How the site is doing, for a load balancer and for its admins."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import Error, connection
from django.db.models import Sum

from retrieval.models import Collection, FeatureSet, Image
from retrieval.services.background import queue
from retrieval.services.files import originals
from retrieval.services.maintenance import monitoring

MAX_LISTED = 50


@dataclass(frozen=True)
class Status:
    queue_is_up: bool
    backlogs: list[monitoring.Backlog]
    tasks: list[monitoring.ListedTask]
    problems: list[tuple[str, str]]
    failed_count: int
    failures: list[Image]
    bytes_used: dict[str, int]
    disk_free: int
    disk_total: int


def database_is_up() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        return False
    return True


def status() -> Status:
    sets = FeatureSet.objects.exclude(problem="").values_list("collection__name", "problem")
    failing = Collection.objects.filter(failed_count__gt=0)
    failures = Image.objects.filter(collection__in=failing, state=Image.State.FAILED)
    disk = shutil.disk_usage(settings.DATA_DIR)
    return Status(
        queue_is_up=queue.is_reachable(),
        backlogs=monitoring.backlogs(),
        tasks=monitoring.listed_tasks(),
        problems=list(sets),
        failed_count=sum(collection.failed_count for collection in failing),
        failures=list(failures.select_related("collection").order_by("-pk")[:MAX_LISTED]),
        bytes_used=_bytes_used(),
        disk_free=disk.free,
        disk_total=disk.total,
    )


def _bytes_used() -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
            if connection.vendor == "sqlite"
            else "SELECT pg_database_size(current_database())"
        )
        database = cursor.fetchone()[0]
    folders = {"Indexes": settings.INDEX_DIR, "Prepared rasters": settings.SCENE_DIR}
    return {
        "Originals, linked ones too": originals.kept().aggregate(total=Sum("size"))["total"] or 0,
        "Database": database,
        **{name: _size_of(folder) for name, folder in folders.items()},
    }


def _size_of(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # A worker may be replacing a file just now.
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total
