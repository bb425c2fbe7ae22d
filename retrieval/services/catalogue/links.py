"""Linking server folders to collections, and scanning them when that is due."""

import time
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from retrieval.errors import FolderUnavailableError, InvalidRequestError
from retrieval.models import Collection, Image, LinkedFolder, Partition, Task
from retrieval.services.background import queue, tasks
from retrieval.services.catalogue import images, scanning
from retrieval.services.catalogue.ingest import Receipt
from retrieval.services.catalogue.refusals import Refusal
from retrieval.services.indexing import changes

MISSING_GRACE = timedelta(days=30)


def link(collection: Collection, path: Path, *, anywhere: bool = False) -> LinkedFolder:
    """The link to a folder, made if it is new. Unless `anywhere`, it must be below a set root."""
    try:
        folder = path.expanduser().resolve()
        is_allowed = any(folder.is_relative_to(root.resolve()) for root in settings.LINK_ROOTS)
        exists = folder.is_dir()
    except (OSError, ValueError, RuntimeError) as error:
        raise InvalidRequestError("That is not a folder's path.") from error
    if not anywhere and not is_allowed:
        roots = ", ".join(map(str, settings.LINK_ROOTS)) or "none yet"
        raise InvalidRequestError(f"The folder must be below TEXSITE_LINK_ROOTS: {roots}.")
    for other in collection.linked_folders.all():
        if Path(other.path) == folder:
            return other
        if folder.is_relative_to(other.path) or Path(other.path).is_relative_to(folder):
            raise InvalidRequestError(f"It overlaps {other}, which is already linked.")
    if not exists or folder.is_relative_to(settings.DATA_DIR):
        raise InvalidRequestError(f"{path} is not a folder that can be linked.")
    linked = collection.linked_folders.create(path=str(folder))
    queue.wake_workers()
    return linked


def unlink(linked: LinkedFolder) -> None:
    """Take the folder's images out of the collection. Its files stay as they are."""
    every_image = Image.with_missing.filter(link=linked)
    images.delete(every_image)
    with changes.lock_collection(linked.collection_id):
        images.delete(every_image)  # those that a scan added meanwhile
        linked.delete()


def request_scan(linked: LinkedFolder, allow_removal: int = 0) -> None:
    """The scan may remove up to `allow_removal` images without asking."""
    row = LinkedFolder.objects.filter(pk=linked.pk)
    if allow_removal:
        row.update(allowed_count=allow_removal)
    tasks.enqueue(row)


def missing_images(linked: LinkedFolder) -> QuerySet[Image]:
    """Those that wait for their files to return, the latest first."""
    left_behind = Partition.with_missing.filter(image=OuterRef("pk"), frozen=False)
    missing = images.missing(collection=linked.collection_id, link=linked)
    at_its_path = Image.objects.filter(collection=linked.collection_id, path=OuterRef("path"))
    is_replaced = Q(successor__isnull=False) | Exists(at_its_path.filter(link=linked))
    waiting = missing.filter(~is_replaced | Exists(left_behind))
    return waiting.prefetch_related("tags").order_by("-missing_since", "path")


def remove_long_missing() -> None:
    with_links = LinkedFolder.objects.values("collection")
    since = timezone.now() - MISSING_GRACE
    images.delete(images.missing(collection__in=with_links, missing_since__lt=since))


def enqueue_overdue() -> None:
    since = timezone.now() - timedelta(minutes=settings.RESCAN_MINUTES)
    finished = LinkedFolder.objects.exclude(state=Task.State.WAITING)
    tasks.enqueue(finished.filter(finished_at__lt=since))


def scan(linked: LinkedFolder, progress: tasks.Progress, receipt: Receipt | None = None) -> None:
    """Bring the collection in step with the folder, and note what was done in the `receipt`."""
    unreadable = scanning.Scan(linked, receipt or Receipt()).run(progress)
    if unreadable:
        sentences = (
            f"{folder} cannot be read ({cause}), so its images were kept."
            for folder, cause in list(unreadable.items())[:5]
        )
        raise FolderUnavailableError(" ".join(sentences))


def scan_now(linked: LinkedFolder, receipt: Receipt) -> None:
    """Scan in this process, after any scan that is under way. A failure is noted as a refusal."""
    row, has_run = LinkedFolder.objects.filter(pk=linked.pk), False

    def run(linked: LinkedFolder, progress: tasks.Progress) -> None:
        nonlocal has_run
        has_run = True
        scan(linked, progress, receipt)

    this_scan = tasks.TaskType("", LinkedFolder, run, lambda waiting: waiting & row)
    while not has_run and row.exists():
        tasks.enqueue(row.exclude(state=Task.State.WAITING))
        if not this_scan.run_next():
            time.sleep(0.2)
    if (scanned := row.first()) and scanned.stop_reason:
        receipt.refused.append(Refusal(scanned.path, scanned.stop_reason))
