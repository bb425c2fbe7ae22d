"""Passing an image's tags and fields to the image that takes its place."""

import os
from collections.abc import Callable, Sequence

import numpy as np
from django.db.models import Exists, OuterRef, Q

from retrieval.imaging.copies import group_copies
from retrieval.models import Image, LinkedFolder, Partition, Tag
from retrieval.services.catalogue import images, metadata
from retrieval.services.files import renditions
from retrieval.services.indexing import changes
from retrieval.texture.arrays import Bytes

MAX_COMPARED = 2000
"""A renamed and edited file is looked for among this many of a folder's newest images."""


def pass_on(donor: Image, heir: Image) -> None:
    """Where both have a field, the heir keeps its own value."""
    with changes.lock_collection(heir.collection_id) as collection:
        heir.refresh_from_db(fields=["metadata", "scale_column"])
        tags = (Tag(image=heir, name=tag.name) for tag in donor.tags.all())
        Tag.objects.bulk_create(tags, ignore_conflicts=True)
        if donor.metadata:
            heir.metadata = donor.metadata | heir.metadata
            heir.scale_column_id = heir.scale_column_id or donor.scale_column_id
            metadata.store(collection, [heir])


def find(linked: LinkedFolder, displaced: Sequence[int]) -> None:
    """Give each missing image's work to a file at its path, a copy, or an edited version.

    A `displaced` image was renamed, and another file took its name. That may be its edited version.
    """
    orphans = _with_peoples_work(linked)
    at_path = _by_file(linked) if orphans else {}
    unmatched = []
    for orphan in orphans:
        copies = Image.objects.filter(original=orphan.original, collection=linked.collection_id)
        if pk := at_path.get(os.fsdecode(bytes(orphan.file))):
            heir = Image.objects.select_related("original").get(pk=pk)
            _succeed(orphan, heir, look_alike(_pixels(orphan), _pixels(heir)))
        elif copy := copies.first():
            _succeed(orphan, copy, was_edited=False)
        else:
            unmatched.append(orphan)
    renamed = Image.objects.filter(pk__in=displaced[:MAX_COMPARED]).select_related("original")
    for donor, heir in _edited_versions(linked, [*unmatched[:MAX_COMPARED], *renamed]):
        _succeed(donor, heir, was_edited=True)


def look_alike(one: Bytes, other: Bytes) -> bool:
    return len(_groups(2, (one, other).__getitem__)) == 1


def _with_peoples_work(linked: LinkedFolder) -> list[Image]:
    tagged, partitioned = (
        Exists(rows.filter(image=OuterRef("pk"))) for rows in (Tag.objects, Partition.with_missing)
    )
    orphans = images.missing(collection=linked.collection_id, link=linked, successor=None)
    worked_on = orphans.filter(tagged | partitioned | ~Q(metadata={}))
    return list(worked_on.select_related("original").order_by("-missing_since"))


def _by_file(linked: LinkedFolder) -> dict[str, int]:
    return {os.fsdecode(bytes(file)): pk for file, pk in linked.images.values_list("file", "pk")}


def _edited_versions(linked: LinkedFolder, donors: list[Image]) -> list[tuple[Image, Image]]:
    """Each donor that has one, with the newest of the later images that look like it."""
    if not donors:
        return []
    later = linked.images.filter(pk__gt=min(donor.pk for donor in donors)).order_by("-pk")
    heirs = [one for one in later.select_related("original")[:MAX_COMPARED] if one not in donors]
    both, pairs = [*heirs, *donors], []
    for group in _groups(len(both), lambda number: _pixels(both[number])) if heirs else ():
        if group[0] < len(heirs):
            pairs += [(both[number], heirs[group[0]]) for number in group if number >= len(heirs)]
    return pairs


def _succeed(donor: Image, heir: Image, was_edited: bool) -> None:
    fits = donor.original.box == heir.original.box
    with changes.lock_collection(heir.collection_id):
        pass_on(donor, heir)
        images.missing(pk=donor.pk).update(successor=heir, was_edited=was_edited and fits)


def _groups(count: int, load: Callable[[int], Bytes]) -> list[list[int]]:
    """As for duplicates, but an edit may also have changed the exposure."""

    def at_one_exposure(number: int) -> Bytes:
        pixels = load(number)
        return (pixels * (100 / (pixels.mean() + 1))).clip(0, 255).astype(np.uint8)

    return group_copies(count, at_one_exposure)


def _pixels(image: Image) -> Bytes:
    return renditions.thumbnail_pixels(image.original, image.mask)
