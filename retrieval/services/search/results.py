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

    @property
    def is_part(self) -> bool:
        return self.box != self.image.original.box


def hits(search: Search, start: int = 0, count: int | None = None) -> list[Hit]:
    """A stretch of the results, as the search's owner sees them."""
    return hits_among(access.images(search.owner), search, start, count)


def hit(search: Search, rank: int) -> Hit:
    if rank < 1 or not (found := hits(search, rank - 1, 1)):
        raise NotFoundError("There is no such result, or its image has been deleted.")
    return found[0]


def hits_among(
    visible: QuerySet[Image], search: Search, start: int = 0, count: int | None = None
) -> list[Hit]:
    """A stretch of the results, without the images that are not `visible` or have gone since."""
    rows = search.results[start : None if count is None else start + count]
    # After a restore, a newer image may have the id of one that was deleted.
    images = visible.filter(created_at__lte=search.created_at).select_related("original")
    found = images.in_bulk([pk for pk, *_ in rows])
    tags.attach(found.values())
    collections = Collection.objects.in_bulk({image.collection_id for image in found.values()})
    if any(image.metadata for image in found.values()):
        prefetch_related_objects(list(collections.values()), "columns")
    for image in found.values():
        image.collection = collections[image.collection_id]
    return [
        Hit(rank, found[pk], score, Box(*box))
        for rank, (pk, score, *box) in enumerate(rows, start + 1)
        if pk in found
    ]


def spreadsheet(hits: Sequence[Hit]) -> bytes:
    collections = dict.fromkeys(hit.image.collection for hit in hits)
    names = list(dict.fromkeys(column.name for one in collections for column in one.columns.all()))
    header = ["rank", "score", "collection", "name", "x", "y", "width", "height", "tags", *names]
    rows: list[Sequence[object]] = [header]
    for rank, image, score, box in hits:
        tag_names, fields = ", ".join(image.tag_names), map(image.fields.get, names)
        rows.append([rank, score, image.collection.name, image.path, *box, tag_names, *fields])
    return downloads.spreadsheet(rows)
