"""Narrowing a set of images, for searches and for browsing."""

import re
from datetime import date, datetime, time
from typing import Any

import msgspec
from django.db import connection
from django.db.models import FloatField, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.imaging.files import clean_name
from retrieval.models import Collection, Column, Image
from retrieval.services.catalogue import metadata, tags

_LOOKUPS = {"=": "exact", ">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}


class Condition(msgspec.Struct, frozen=True):
    """On a field of the metadata."""

    field: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Condition:
        if found := re.fullmatch(r"(.+?)(>=|<=|=|>|<)(.+)", text):
            return cls(*(part.strip() for part in found.groups()))
        raise InvalidRequestError(f"“{text}” is no condition, such as Alloy=A12 or Year>=2020.")

    def apply(self, images: QuerySet[Image], collection: Collection) -> QuerySet[Image]:
        column = metadata.column_named(collection, self.field)
        if column is None:
            return images.none()
        text: Any = KT(f"metadata__{column.key}")
        lookup, value = _LOOKUPS[self.operator], metadata.parse(column, self.value)
        typed = Cast(text, FloatField() if column.kind == Column.Kind.NUMBER else TextField())
        if column.kind == Column.Kind.TEXT and lookup == "exact":
            return _spelt_any_way(images.annotate(typed=typed), str(value))
        return images.alias(typed=typed).filter(**{f"typed__{lookup}": value})


def _spelt_any_way(images: QuerySet[Any], value: str) -> QuerySet[Image]:
    """Those whose `typed` is a value in any letter case. Databases fold ASCII alone."""
    if value.isascii():
        return images.filter(typed__iexact=value)
    wanted, values = Image.folded(value), images.order_by().values_list("typed", flat=True)
    spellings = [one for one in values.distinct() if one and Image.folded(one) == wanted]
    return images.filter(typed__in=spellings) if spellings else images.none()


class Filters(msgspec.Struct, frozen=True, omit_defaults=True):
    folder: str = ""
    """A folder, with those below it, in any letter case."""
    name: str = ""
    """Any part of the path, in any letter case."""
    tag: str = ""
    since: date | None = None
    until: date | None = None
    """The first and last days on which the images were added."""
    where: tuple[Condition, ...] = ()

    def __bool__(self) -> bool:
        return self != Filters()

    def apply(self, images: QuerySet[Image], collection: Collection) -> QuerySet[Image]:
        for condition in self.where:
            images = condition.apply(images, collection)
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
    return starting_with(images, f"{Image.folded(clean_name(folder))}/")


def starting_with(images: QuerySet[Image], start: str) -> QuerySet[Image]:
    """By their folded paths."""
    if connection.vendor == "sqlite":  # Its LIKE uses no index.
        end = start[:-1] + chr(ord(start[-1]) + 1)
        return images.filter(search_path__gte=start, search_path__lt=end)
    return images.filter(search_path__startswith=start)


def _moment(day: date, clock: time) -> datetime:
    day = min(max(day, date(2, 1, 1)), date(9998, 1, 1))  # The ends overflow in other time zones.
    return timezone.make_aware(datetime.combine(day, clock))
