"""Tags, which everyone who sees an image sees."""

import unicodedata
from collections.abc import Iterable
from itertools import batched

from django.db.models import Count, QuerySet

from retrieval.errors import InvalidRequestError, NotFoundError
from retrieval.models import Collection, Image, Labeller, Tag
from retrieval.services.indexing import changes

MAX_LENGTH = 60
_BATCH = 10_000


def normal(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def parse(names: str) -> set[str]:
    """Tags with commas between them."""
    tags = {normal(name) for name in names.split(",")} - {""}
    if not 0 < len(tags) <= 20 or not all(len(t) <= MAX_LENGTH and t.isprintable() for t in tags):
        raise InvalidRequestError(f"Give 1 to 20 tags, of up to {MAX_LENGTH} characters each.")
    return tags


def parse_one(name: str) -> str:
    if "," in name or not name.strip():
        raise InvalidRequestError("Give one name, without a comma.")
    return parse(name).pop()


def add(images: QuerySet[Image], names: str) -> int:
    """Give the images each of some comma-separated tags. Returns how many images there were."""
    tags, ids = parse(names), list(images.values_list("pk", flat=True))
    rows = (Tag(image_id=pk, name=name) for pk in ids for name in tags)
    Tag.objects.bulk_create(rows, ignore_conflicts=True)
    return len(ids)


def remove(images: QuerySet[Image], name: str) -> None:
    Tag.objects.filter(image__in=images, name=normal(name)).delete()


def counts(collection: Collection) -> list[tuple[str, int]]:
    """Its tags by name, with how many images have each."""
    rows = Tag.objects.filter(image__collection=collection, image__state__in=Image.PRESENT_STATES)
    return list(rows.values_list("name").annotate(Count("pk")).order_by("name"))


def rename(collection: Collection, old: str, new: str) -> int:
    """Throughout a collection. If the new name is in use, the two tags become one."""
    old, new = normal(old), parse_one(new)
    with changes.lock_collection(collection.pk):
        rows = Tag.objects.filter(image__collection=collection, name=old)
        if not (count := rows.count()):
            raise NotFoundError(f"No image of this collection has the tag “{old}”.")
        if new != old:
            rows.filter(image__tags__name=new).delete()
            rows.update(name=new)
        for labeller in Labeller.objects.filter(collection=collection, by=Labeller.By.TAG):
            renamed = (new if name == old else name for name in labeller.classes)
            labeller.classes = list(dict.fromkeys(renamed))
            labeller.save(update_fields=["classes"])
    return count


def attach(images: Iterable[Image]) -> None:
    """Fill in many images' `tag_names` at once, in a fraction of the time that a prefetch takes."""
    by_id = {image.pk: image for image in images}
    for image in by_id.values():
        image.tag_names = []
    for ids in batched(by_id, _BATCH):
        batch = Tag.objects.filter(image__in=ids)
        for pk, name in batch.values_list("image", "name"):
            by_id[pk].tag_names.append(name)
