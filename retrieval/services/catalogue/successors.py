"""Passing an image's tags and fields to the image that takes its place."""

import os
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, Q

from retrieval.imaging import copies
from retrieval.models import FolderLabel, Image, LinkedFolder, Partition, Suggestion, Tag
from retrieval.services.catalogue import folders, images, metadata
from retrieval.services.files import renditions
from retrieval.services.indexing import changes
from retrieval.texture.arrays import Bytes

MAX_COMPARED = 2000
"""Of new files, and of missing ones, when looking for one that was renamed and edited."""


def pass_on(donor: Image, heir: Image, *, is_same_picture: bool = True) -> None:
    """Where both have a field, the heir keeps its own value."""
    with changes.lock_collection(heir.collection_id) as collection:
        heir.refresh_from_db(
            fields=["metadata", "scale_column", "given_pixel_size", "sidecar_scale"]
        )
        tags = (Tag(image=heir, name=tag.name) for tag in donor.tags.all())
        Tag.objects.bulk_create(tags, ignore_conflicts=True)
        for label in FolderLabel.objects.filter(image=donor):
            # A copy that lies in another class's folder keeps that class.
            if FolderLabel.objects.get_or_create(image=heir, defaults={"name": label.name})[1]:
                folders.overrule_labels(collection, {heir.pk: (donor.path, heir.path)})
        if not Suggestion.objects.filter(image=heir).exists():
            Suggestion.objects.filter(image=donor).update(image=heir)
        given, ratio = dict(donor.metadata), donor.original.box.side / heir.original.box.side
        # A pixel size changes with the size of the picture, and says nothing of another one.
        for column in collection.columns.exclude(unit="") if ratio != 1 else ():
            if (size := given.pop(column.key, None)) and is_same_picture:
                given[column.key] = size * ratio
        if donor.given_pixel_size and is_same_picture and not heir.given_pixel_size:
            heir.given_pixel_size = donor.given_pixel_size * ratio
        heir.metadata = given | heir.metadata
        heir.scale_column_id = heir.scale_column_id or donor.scale_column_id
        metadata.store(collection, [heir])


def find(linked: LinkedFolder, new_after: int, displaced: Sequence[int]) -> None:
    """Give each missing image's work to a file at its path, a copy, or an edited version.

    Only an image with an id above `new_after` can be an edited version. A `displaced` image was
    renamed, and another file took its name, so it may have one too.
    """
    present, unmatched = Image.objects.select_related("original"), []
    orphans = _with_peoples_work(linked)
    at_path, with_bytes = _places(linked) if orphans else ({}, {})
    for orphan in orphans:
        if pk := at_path.get(os.fsdecode(bytes(orphan.file))) or with_bytes.get(orphan.original_id):
            _succeed(orphan, present.get(pk=pk))
        elif not orphan.successor_id:
            unmatched.append(orphan)
    donors = [*unmatched[:MAX_COMPARED], *present.filter(pk__in=displaced[:MAX_COMPARED])]
    new = present.filter(link=linked, pk__gt=new_after).order_by("pk")[:MAX_COMPARED]
    for donor, heir in _edited_versions(donors, list(new)) if donors else ():
        _succeed(donor, heir)
    linked.images.filter(successor__isnull=False).update(
        successor=None, lines_up_with_successor=False
    )


def pixels_of(image: Image) -> Bytes:
    return renditions.thumbnail_pixels(image.reading)


def _with_peoples_work(linked: LinkedFolder) -> list[Image]:
    """Missing images with work to pass on. A successor that went too may have left partitions."""
    tagged, labelled, partitioned = (
        Exists(rows.filter(image=OuterRef("pk")))
        for rows in (Tag.objects, FolderLabel.objects, Partition.with_missing)
    )
    is_first = Q(successor=None) & (tagged | labelled | partitioned | ~Q(metadata={}))
    is_again = Q(successor__state=Image.State.MISSING) & partitioned
    orphans = images.missing(collection=linked.collection_id, link=linked)
    found = orphans.filter(is_first | is_again).select_related("original")
    return list(found.order_by("-missing_since"))


def _places(linked: LinkedFolder) -> tuple[dict[str, int], dict[int, int]]:
    """The ids of the folder's images by file, and of the collection's by original."""
    at_path, with_bytes = {}, {}
    for pk, link, file, original in linked.collection.images.values_list(
        "pk", "link", "file", "original"
    ):
        with_bytes[original] = pk
        if link == linked.pk:
            at_path[os.fsdecode(bytes(file))] = pk
    return at_path, with_bytes


def _edited_versions(donors: list[Image], new: list[Image]) -> Iterator[tuple[Image, Image]]:
    """Pairs that look alike. Among three or more, as in a time series, nothing is certain."""
    both = [*donors, *new] if new else []
    for group in copies.group_copies(
        len(both), lambda n: copies.at_one_exposure(pixels_of(both[n]))
    ):
        if len(group) == 2 and group[0] < len(donors) <= group[1]:
            yield both[group[0]], both[group[1]]


def _succeed(donor: Image, heir: Image) -> None:
    is_same = donor.original == heir.original or copies.is_edit(pixels_of(donor), pixels_of(heir))
    with changes.lock_collection(heir.collection_id):
        if heir.successor_id == donor.pk:  # An edit has been undone, so the donor's work is newer.
            heir.tags.all().delete()
            FolderLabel.objects.filter(image=heir).delete()
            Image.objects.filter(pk=heir.pk).update(metadata={}, scale_column=None)
        if not donor.successor_id:
            pass_on(donor, heir, is_same_picture=is_same)
        lines_up = is_same and donor.original.box == heir.original.box
        images.missing(pk=donor.pk).update(successor=heir, lines_up_with_successor=lines_up)
