"""Reading stored files again after an upgrade. Images keep their ids, and all they have."""

import os
from contextlib import suppress

import msgspec
from django.db import transaction
from django.db.models import F, Q

from retrieval.errors import UnreadableFileError
from retrieval.imaging import read_header
from retrieval.imaging.files import clean_name
from retrieval.models import Image, Original, Partition, Rereading
from retrieval.partition import plans
from retrieval.services.background.tasks import Progress
from retrieval.services.catalogue import images, links, metadata
from retrieval.services.files import originals, renditions
from retrieval.services.indexing import changes

_MAY_DIFFER = ~Q(original__format="JPEG") | Q(state=Image.State.FAILED) | Q(path__contains="\ufffd")
_WITH_NEW_HEADERS = ("TIFF", "JPEG2000")
_BATCH = 100


def reread(task: Rereading, progress: Progress) -> None:
    for linked in task.collection.linked_folders.all():
        links.request_scan(linked)  # for its sidecars
    left = task.collection.images.filter(_MAY_DIFFER, pk__gt=task.last_id).order_by("pk")
    ids = list(left.values_list("pk", flat=True))
    for start in range(0, len(ids), _BATCH):
        progress(start / len(ids))
        batch = ids[start : start + _BATCH]
        files = list(Original.objects.filter(images__in=batch, format__in=_WITH_NEW_HEADERS))
        for original in files:
            _renew_header(original)
        renditions.remove(files)
        with changes.lock_collection(task.collection_id) as collection:
            loaded = list(Image.objects.filter(pk__in=batch).select_related("original"))
            renamed = [
                i.move_to(clean_name(os.fsdecode(bytes(i.file)))) for i in loaded if i.link_id
            ]
            changes.update_images(renamed, ["path", "search_path"])
            metadata.store(collection, loaded)
            images.enqueue(collection, batch)
            Partition.objects.filter(image__in=batch, image__original__in=files).update(legend=None)
            Rereading.objects.filter(pk=task.pk).update(last_id=batch[-1])


def _renew_header(original: Original) -> None:
    """One that is out of reach keeps the header that it has."""
    with suppress(UnreadableFileError), originals.open_original(original) as file:
        header = read_header(file)
        with transaction.atomic():
            row = Original.objects.filter(pk=original.pk)
            old = row.select_for_update().get()
            row.update(**header._asdict())
            if (header.width, header.height) != (old.width, old.height):
                _stretch_plans(original, header.width / old.width, header.height / old.height)


def _stretch_plans(original: Original, across: float, down: float) -> None:
    """They were drawn on its preview."""
    own = Partition.with_missing.filter(preparation__original=original)
    for pk, stored in own.values_list("pk", "plan"):
        plan = plans.stretched(msgspec.convert(stored, plans.Plan, str_keys=True), across, down)
        as_json = msgspec.to_builtins(plan, str_keys=True)
        own.filter(pk=pk).update(plan=as_json, version=F("version") + 1)
