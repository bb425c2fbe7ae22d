"""The files that a person could not add, kept so that the list outlasts the page."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.imaging.files import clean_name
from retrieval.models import Collection, RefusedFile
from retrieval.models.images import MAX_PATH_LENGTH

RETENTION = timedelta(days=30)


class Refusal(NamedTuple):
    name: str
    reason: str


def of(collection: Collection, uploader: User) -> QuerySet[RefusedFile]:
    return collection.refused_files.filter(uploader=uploader)


def record(collection: Collection, uploader: User, refused: Iterable[Refusal]) -> None:
    reasons = {_stored(name): reason for name, reason in refused}
    rows = [
        RefusedFile(collection=collection, uploader=uploader, name=name, reason=reason)
        for name, reason in reasons.items()
    ]
    RefusedFile.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["collection", "uploader", "name"],
        update_fields=["reason", "created_at"],
    )


def forget(collection: Collection, uploader: User, names: Iterable[str]) -> None:
    """For files that are being tried again."""
    listed = of(collection, uploader).filter(name__in=list(map(_stored, names)))
    if listed.exists():  # Looking first spares most uploads a wait for SQLite's write lock.
        listed.delete()


def remove_old() -> None:
    RefusedFile.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()


def _stored(name: str) -> str:
    return clean_name(name)[-MAX_PATH_LENGTH:]
