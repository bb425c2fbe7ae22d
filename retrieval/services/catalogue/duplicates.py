"""Finding a collection's near-duplicates in the background, for a person to review."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import read_picture
from retrieval.imaging.copies import group_copies
from retrieval.imaging.masks import Areas
from retrieval.models import Collection, DuplicateScan, Image, Original
from retrieval.services.background import tasks
from retrieval.services.catalogue import images
from retrieval.services.files import renditions
from retrieval.texture.arrays import Bytes


def start(collection: Collection) -> DuplicateScan:
    """Scan the collection, unless that is already under way."""
    scan, is_new = DuplicateScan.objects.get_or_create(collection=collection)
    if is_new or not scan.is_waiting:
        tasks.enqueue(DuplicateScan.objects.filter(pk=scan.pk))
    scan.refresh_from_db()
    return scan


def groups(scan: DuplicateScan, start: int, count: int) -> list[list[Image]]:
    """A stretch of the groups that still hold copies, each with its largest image first."""
    chosen = scan.groups[start : start + count]
    known = scan.collection.images.select_related("original").prefetch_related("tags")
    found = known.in_bulk([pk for group in chosen for pk in group])
    left = ([found[pk] for pk in group if pk in found] for group in chosen)
    return [sorted(group, key=_quality, reverse=True) for group in left if len(group) > 1]


def delete(scan: DuplicateScan, chosen: QuerySet[Image]) -> int:
    """Delete copies, but never the last of a group."""
    ids = set(chosen.filter(collection=scan.collection).values_list("pk", flat=True))
    touched = [group for group in scan.groups if ids.intersection(group)]
    for group in touched:
        if not Image.objects.filter(pk__in=set(group) - ids).exists():
            raise InvalidRequestError("Keep at least one image of each group.")
    return images.delete(chosen.filter(pk__in=ids & {pk for group in touched for pk in group}))


def _quality(image: Image) -> tuple[float, int, int]:
    return image.original.box.side, image.original.size, -image.pk


def find(scan: DuplicateScan, progress: tasks.Progress) -> None:
    revision, by_hash = scan.collection.revision, defaultdict(list)
    ready = scan.collection.images.filter(state=Image.State.READY).order_by("pk")
    for pk, sha256 in ready.values_list("pk", "original__sha256"):
        by_hash[sha256].append(pk)
    hashes = list(by_hash)
    masks = dict(ready.exclude(mask=[]).values_list("original__sha256", "mask"))
    found = group_copies(len(hashes), lambda number: _thumbnail(hashes[number], masks), progress)
    ids = ([pk for number in group for pk in by_hash[hashes[number]]] for group in found)
    DuplicateScan.objects.filter(pk=scan.pk).update(
        groups=[group for group in ids if len(group) > 1], revision=revision
    )


def _thumbnail(sha256: str, masks: Mapping[str, Areas]) -> Bytes:
    try:
        with renditions.THUMBNAIL.open(Original(sha256=sha256), masks.get(sha256, ())) as file:
            return read_picture(file, ignore=masks.get(sha256, ())).pixels
    except UnreadableFileError:  # A flat picture stands in, because it correlates with none.
        return np.zeros((8, 8, 3), np.uint8)
