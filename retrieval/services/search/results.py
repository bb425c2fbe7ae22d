"""Reading a search's results."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet, prefetch_related_objects

from retrieval import access
from retrieval.errors import NotFoundError
from retrieval.imaging import Box
from retrieval.models import Collection, Image, Search
from retrieval.services.catalogue import tags
from retrieval.services.files import downloads


class Hit(NamedTuple):
    rank: int
    image: Image
    score: float
    box: Box
    place: int
    """Its rank when the search ran. Addresses use it, since no deletion changes it."""

    @property
    def is_part(self) -> bool:
        return self.box != self.image.original.box


def hits(search: Search, start: int = 0, count: int | None = None) -> list[Hit]:
    """A stretch of the results, as the search's owner sees them."""
    return hits_among(access.images(search.owner), search, start, count)


def hit(search: Search, place: int) -> Hit:
    if place < 1 or not (found := hits(search, place - 1, 1)):
        raise NotFoundError("There is no such result, or its image has been deleted.")
    return found[0]


def places_left(visible: QuerySet[Image], search: Search, end: int | None = None) -> list[int]:
    """In order of rank, the places up to `end` whose images are still there."""
    ids = [pk for pk, *_ in search.results[:end]]
    left = set(_as_searched(visible, search).filter(pk__in=ids).values_list("pk", flat=True))
    return [place for place, pk in enumerate(ids, 1) if pk in left]


def hit_of_rank(search: Search, rank: int) -> Hit:
    places = places_left(access.images(search.owner), search)
    return hit(search, places[rank - 1] if 0 < rank <= len(places) else 0)


def hits_among(
    visible: QuerySet[Image], search: Search, start: int = 0, count: int | None = None
) -> list[Hit]:
    """A stretch of the results, without the images that are not `visible` or have gone since."""
    rows = search.results[start : None if count is None else start + count]
    found = (
        _as_searched(visible, search).select_related("original").in_bulk([pk for pk, *_ in rows])
    )
    tags.attach(found.values())
    collections = Collection.objects.in_bulk({image.collection_id for image in found.values()})
    if any(image.metadata for image in found.values()):
        prefetch_related_objects(list(collections.values()), "columns")
    found = {pk: image for pk, image in found.items() if image.collection_id in collections}
    for image in found.values():
        image.collection = collections[image.collection_id]
    left = ((place, row) for place, row in enumerate(rows, start + 1) if row[0] in found)
    first_rank = len(places_left(visible, search, start)) + 1
    return [
        Hit(rank, found[pk], score, Box(*box), place)
        for rank, (place, (pk, score, *box)) in enumerate(left, first_rank)
    ]


def _as_searched(visible: QuerySet[Image], search: Search) -> QuerySet[Image]:
    """After a restore, a newer image may have the id of one that was deleted."""
    return visible.filter(created_at__lte=search.created_at)


def spreadsheet(hits: Sequence[Hit]) -> bytes:
    collections = dict.fromkeys(hit.image.collection for hit in hits)
    names = list(dict.fromkeys(column.name for one in collections for column in one.columns.all()))
    header = ["rank", "score", "collection", "name", "x", "y", "width", "height", "tags", *names]
    rows: list[Sequence[object]] = [header]
    for rank, image, score, box, _ in hits:
        tag_names, fields = ", ".join(image.tag_names), map(image.fields.get, names)
        rows.append([rank, score, image.collection.name, image.path, *box, tag_names, *fields])
    return downloads.spreadsheet(rows)
