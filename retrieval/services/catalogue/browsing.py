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


class Page(NamedTuple):
    images: list[Image]
    next_after: int | None


def page(images: QuerySet[Image], order: str, after: int, size: int) -> Page:
    """The images that follow the one whose id is `after`, or the first ones."""
    _, column, descending = ORDERS[order or "newest"]
    sign, past = ("-", "lt") if descending else ("", "gt")
    images = images.select_related("original").order_by(f"{sign}{column}", f"{sign}id")
    if after and column == "id":
        images = images.filter(pk__lt=after)
    elif after:
        value = images.filter(pk=after).values_list(column, flat=True).first()
        if value is None:
            return Page([], None)
        beyond = Q(**{f"{column}__{past}": value}) | Q(**{f"id__{past}": after})
        images = images.filter(beyond, **{f"{column}__{past}e": value})
    found = list(images[: size + 1])
    return Page(found[:size], found[size - 1].pk if len(found) > size else None)
