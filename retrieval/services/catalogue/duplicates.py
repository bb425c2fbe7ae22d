"""Finding a collection's near-duplicates in the background, for a person to review."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched

from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.imaging.copies import group_copies
from retrieval.models import Collection, DuplicateScan, Image, Reading
from retrieval.services.background import tasks
from retrieval.services.catalogue import images, successors
from retrieval.services.files import renditions
from retrieval.services.indexing import changes

_BATCH = 10_000


def start(collection: Collection) -> DuplicateScan:
    """Scan the collection, unless that is already under way."""
    scan, is_new = DuplicateScan.objects.get_or_create(collection=collection)
    if is_new or not scan.is_waiting:
        tasks.enqueue(DuplicateScan.objects.filter(pk=scan.pk))
    scan.refresh_from_db()
    return scan


def remaining_groups(scan: DuplicateScan) -> list[list[int]]:
    """The ids in the groups that still hold copies."""
    ids, left = [pk for group in scan.groups for pk in group], set[int]()
    for some in batched(ids, _BATCH):
        batch = Image.objects.filter(pk__in=some)
        left.update(batch.values_list("pk", flat=True))
    groups = ([pk for pk in group if pk in left] for group in scan.groups)
    return [group for group in groups if len(group) > 1]


def load(groups: Sequence[Sequence[int]]) -> list[list[Image]]:
    """Each with its largest image first."""
    known = Image.objects.select_related("original").prefetch_related("tags")
    found = known.in_bulk([pk for group in groups for pk in group])
    left = ([found[pk] for pk in group if pk in found] for group in groups)
    return [sorted(group, key=_quality, reverse=True) for group in left]


def delete(scan: DuplicateScan, chosen: QuerySet[Image]) -> int:
    """Delete copies, but never the last of a group. The largest one left gets their tags."""
    with changes.lock_collection(scan.collection_id):
        ids = set(chosen.filter(collection=scan.collection_id).values_list("pk", flat=True))
        groups = load([group for group in scan.groups if ids.intersection(group)])
        for group in groups:
            if not _leave_to_largest(group, ids):
                raise InvalidRequestError("Keep at least one image of each group.")
        return images.delete(chosen.filter(pk__in=ids & {i.pk for group in groups for i in group}))


def delete_image(image: Image) -> Image | None:
    """Delete any image. Returns the known copy that got its tags and fields, if it had some."""
    _, heirs = delete_with_heirs(image.collection, Image.objects.filter(pk=image.pk))
    return next(iter(heirs), None)


def delete_with_heirs(collection: Collection, doomed: QuerySet[Image]) -> tuple[int, list[Image]]:
    """Returns how many of a few images went, and the copies that got their tags and fields."""
    with changes.lock_collection(collection.pk):
        heirs = _pass_on_to_copies(collection, doomed)
        return images.delete(doomed), heirs


def _pass_on_to_copies(collection: Collection, doomed: QuerySet[Image]) -> list[Image]:
    donors = dict(
        doomed.exclude(tags=None, metadata={}, folder_label=None).values_list("pk", "original")
    )
    if not donors:
        return []
    scans = DuplicateScan.objects.filter(collection=collection)
    alike = {pk: group for scan in scans for group in scan.groups for pk in group if pk in donors}
    same_bytes, copies = defaultdict(list), Image.objects.filter(original__in=set(donors.values()))
    for pk, original, held_by in copies.values_list("pk", "original", "collection"):
        if held_by == collection.pk:
            same_bytes[original].append(pk)
    groups = {frozenset(same_bytes[file] + alike.get(pk, [])) for pk, file in donors.items()}
    ids = set(doomed.values_list("pk", flat=True))
    heirs = (_leave_to_largest(one, ids) for one in load([list(g) for g in groups if g - ids]))
    return [heir for heir in heirs if heir]


def _leave_to_largest(group: list[Image], deleted: set[int]) -> Image | None:
    heir = next((image for image in group if image.pk not in deleted), None)
    for image in group:
        if heir and image.pk in deleted:
            successors.pass_on(image, heir)
    return heir


def _quality(image: Image) -> tuple[float, int, int]:
    return image.original.box.side, image.original.size, -image.pk


def find(scan: DuplicateScan, progress: tasks.Progress) -> None:
    revision, by_hash = scan.collection.revision, defaultdict(list)
    ready = scan.collection.images.filter(state=Image.State.READY).order_by("pk")
    readings = {}
    for pk, sha256, *how in ready.values_list("pk", "original__sha256", "mask", "extras"):
        by_hash[sha256].append(pk)
        readings[sha256] = Reading.of(sha256, *how)
    hashes = list(by_hash)
    found = group_copies(
        len(hashes), lambda number: renditions.thumbnail_pixels(readings[hashes[number]]), progress
    )
    ids = ([pk for number in group for pk in by_hash[hashes[number]]] for group in found)
    DuplicateScan.objects.filter(pk=scan.pk).update(
        groups=[group for group in ids if len(group) > 1], revision=revision
    )
