"""Linking server folders to collections, and scanning them when that is due."""

import time
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.errors import InvalidRequestError, TexsiteError
from retrieval.models import Collection, LinkedFolder
from retrieval.services import images, leases, queue, scanning
from retrieval.services.intake import Receipt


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
    queue.wake_workers("scan")
    return linked


def unlink(linked: LinkedFolder) -> None:
    """Take the folder's images out of the collection. Its files stay as they are."""
    images.delete(linked.images.all())
    with transaction.atomic():
        Collection.objects.select_for_update().filter(pk=linked.collection_id).first()
        images.delete(linked.images.all())  # those that a scan added meanwhile
        linked.delete()


def request_scan(linked: LinkedFolder) -> None:
    LinkedFolder.objects.filter(pk=linked.pk).update(due_at=timezone.now())
    queue.wake_workers("scan")


def scan_next() -> bool:
    due = LinkedFolder.objects.filter(due_at__lte=timezone.now())
    return leases.unclaimed(due).exists() and _scan(due) is not None


def scan_now(linked: LinkedFolder) -> Receipt:
    """Scan in this process, after any scan that is under way."""
    row = LinkedFolder.objects.filter(pk=linked.pk)
    while (receipt := _scan(row)) is None:
        linked.refresh_from_db()
        time.sleep(0.2)
    linked.refresh_from_db()
    return receipt


def _scan(rows: QuerySet[LinkedFolder]) -> Receipt | None:
    with leases.claim(rows, 1) as held:
        linked = held.select_related("collection").first()
        if linked is None:
            return None
        receipt, outcome = Receipt(), {"problem": "The last scan was interrupted."}
        try:
            receipt = scanning.Scan(linked).run()
            outcome = {name: getattr(linked, name) for name in ("problem", "mounts", "refused")}
        except TexsiteError as error:
            outcome["problem"] = str(error)
        finally:
            held.update(**outcome, scanned_at=timezone.now())
            # A scan that was asked for meanwhile is still owed.
            later = timezone.now() + timedelta(minutes=settings.RESCAN_MINUTES)
            held.filter(due_at=linked.due_at).update(due_at=later)
        return receipt
