"""Paging through a collection by key, so that the last page is as quick as the first."""

from contextlib import suppress
from math import isfinite
from typing import NamedTuple

from django.db.models import Q, QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import Image


class Order(NamedTuple):
    title: str
    column: str
    descending: bool = True


ORDERS = {
    "newest": Order("Newest", "id"),
    "oldest": Order("Oldest", "id", descending=False),
    "name": Order("By name", "search_path", descending=False),
    "regular": Order("Most regular", "regularity"),
    "directional": Order("Most directional", "directionality"),
    "fine": Order("Finest", "coarseness", descending=False),
    "coarse": Order("Coarsest", "coarseness"),
}


class Cursor(NamedTuple):
    """The last image of a page. It holds that image's value, since the image may be deleted."""

    after: int = 0
    at: str = ""


class Page(NamedTuple):
    images: list[Image]
    next: Cursor | None


def page(images: QuerySet[Image], order: str, cursor: Cursor, size: int) -> Page:
    """The images that follow a cursor, or the first ones. Only ready images have measures."""
    wanted = ORDERS[order or "newest"]
    found = list(_following(images.select_related("original"), wanted, cursor)[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    return Page(found[:size], _cursor_at(found[size - 1], wanted))


def beside(images: QuerySet[Image], order: str, image: Image) -> tuple[Image | None, Image | None]:
    """The images before and after a ready one."""
    onward = ORDERS[order or "newest"]
    back, cursor = onward._replace(descending=not onward.descending), _cursor_at(image, onward)
    return _following(images, back, cursor).first(), _following(images, onward, cursor).first()


def _cursor_at(image: Image, order: Order) -> Cursor:
    return Cursor(image.pk, str(getattr(image, order.column)))


def _following(images: QuerySet[Image], order: Order, cursor: Cursor) -> QuerySet[Image]:
    column = order.column
    sign, past = ("-", "lt") if order.descending else ("", "gt")
    images = images.order_by(f"{sign}{column}", f"{sign}id")
    if not cursor.after:
        return images
    later = Q(**{f"id__{past}": cursor.after})
    if column == "id":
        return images.filter(later)
    at = _measure(cursor.at) if column in Image.MEASURES else cursor.at
    return images.filter(Q(**{f"{column}__{past}": at}) | later, **{f"{column}__{past}e": at})


def _measure(text: str) -> float:
    with suppress(ValueError):
        if isfinite(number := float(text or 0)):
            return number
    raise InvalidRequestError("That page belongs to another order. Start from the first page.")
