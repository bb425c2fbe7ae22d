"""Paging through a collection by key, so that the last page is as quick as the first."""

from typing import NamedTuple

from django.db.models import Q, QuerySet

from retrieval.models import Image


class Order(NamedTuple):
    title: str
    column: str
    descending: bool = True


ORDERS = {
    "newest": Order("Newest", "id"),
    "regular": Order("Most regular", "regularity"),
    "directional": Order("Most directional", "directionality"),
    "fine": Order("Finest", "coarseness", descending=False),
    "coarse": Order("Coarsest", "coarseness"),
}


class Cursor(NamedTuple):
    """The last image of a page. It holds that image's value, since the image may be deleted."""

    after: int = 0
    at: float = 0


class Page(NamedTuple):
    images: list[Image]
    next: Cursor | None


def page(images: QuerySet[Image], order: str, cursor: Cursor, size: int) -> Page:
    """The images that follow a cursor, or the first ones. Only ready images have measures."""
    _, column, descending = ORDERS[order or "newest"]
    sign, past = ("-", "lt") if descending else ("", "gt")
    images = images.select_related("original").order_by(f"{sign}{column}", f"{sign}id")
    if cursor.after and column == "id":
        images = images.filter(pk__lt=cursor.after)
    elif cursor.after:
        beyond = Q(**{f"{column}__{past}": cursor.at}) | Q(**{f"id__{past}": cursor.after})
        images = images.filter(beyond, **{f"{column}__{past}e": cursor.at})
    found = list(images[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    last = found[size - 1]
    return Page(found[:size], Cursor(last.pk, getattr(last, column)))
