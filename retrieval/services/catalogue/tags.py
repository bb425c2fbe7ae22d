"""Tags, which everyone who sees an image sees."""

import unicodedata
from collections.abc import Iterable
from itertools import batched

from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import Image, Tag

MAX_LENGTH = 60
_BATCH = 10_000


def normal(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def add(images: QuerySet[Image], names: str) -> int:
    """Give the images each of some comma-separated tags. Returns how many images there were."""
    tags = {normal(name) for name in names.split(",")} - {""}
    if not 0 < len(tags) <= 20 or not all(len(t) <= MAX_LENGTH and t.isprintable() for t in tags):
        raise InvalidRequestError(f"Give 1 to 20 tags, of up to {MAX_LENGTH} characters each.")
    ids = list(images.values_list("pk", flat=True))
    rows = (Tag(image_id=pk, name=name) for pk in ids for name in tags)
    Tag.objects.bulk_create(rows, ignore_conflicts=True)
    return len(ids)


def remove(images: QuerySet[Image], name: str) -> None:
    Tag.objects.filter(image__in=images, name=normal(name)).delete()


def attach(images: Iterable[Image]) -> None:
    """Fill in many images' `tag_names` at once, in a fraction of the time that a prefetch takes."""
    by_id = {image.pk: image for image in images}
    for image in by_id.values():
        image.tag_names = []
    for ids in batched(by_id, _BATCH):
        batch = Tag.objects.filter(image__in=ids)
        for pk, name in batch.values_list("image", "name"):
            by_id[pk].tag_names.append(name)
