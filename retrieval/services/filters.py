"""Narrowing a set of images, for searches and for browsing."""

from datetime import date, datetime, time

import msgspec
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from retrieval.imaging.files import clean_name
from retrieval.models import Image
from retrieval.services import tags


class Filters(msgspec.Struct, frozen=True, omit_defaults=True):
    folder: str = ""
    """A folder, with those below it."""
    name: str = ""
    """Any part of the path, in any letter case."""
    tag: str = ""
    since: date | None = None
    until: date | None = None
    """The first and last days on which the images were added."""

    def __bool__(self) -> bool:
        return self != Filters()

    def apply(self, images: QuerySet[Image]) -> QuerySet[Image]:
        if self.folder.strip("/"):
            images = in_folder(images, self.folder)
        if self.name:
            images = images.filter(search_path__contains=Image.folded(self.name))
        if self.tag:
            images = images.filter(tags__name=tags.normal(self.tag))
        if self.since:
            images = images.filter(created_at__gte=_moment(self.since, time.min))
        if self.until:
            images = images.filter(created_at__lte=_moment(self.until, time.max))
        return images


def in_folder(images: QuerySet[Image], folder: str) -> QuerySet[Image]:
    # SQLite's LIKE would also take a folder that differs in letter case.
    prefix = f"{clean_name(folder)}/"
    return images.alias(start=Left("path", len(prefix))).filter(start=prefix)


def _moment(day: date, clock: time) -> datetime:
    day = min(max(day, date(2, 1, 1)), date(9998, 1, 1))  # The ends overflow in other time zones.
    return timezone.make_aware(datetime.combine(day, clock))
