"""One scan of a linked folder. Only new and changed files are read, and none is written."""

import os
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from retrieval.errors import FolderUnavailableError, UnreadableFileError
from retrieval.imaging import folders, read_header
from retrieval.imaging.files import clean_name, sha256_of
from retrieval.imaging.opening import NOT_AN_IMAGE
from retrieval.models import Image, LinkedFolder, Original, Tag
from retrieval.services.background.tasks import Progress
from retrieval.services.catalogue import images, ingest, metadata
from retrieval.services.catalogue.ingest import Receipt, Refusal
from retrieval.services.files import originals
from retrieval.services.indexing import changes, feature_sets

_BATCH = 64


class _Known(NamedTuple):
    pk: int
    file: str
    stamp: str
    sha256: str


class Scan:
    def __init__(self, linked: LinkedFolder, receipt: Receipt) -> None:
        self.linked, self.root, self.receipt = linked, Path(linked.path), receipt
        try:
            self.listing = folders.list_files(self.root, settings.DATA_DIR)
        except OSError as error:
            raise self._unavailable(str(error.strerror)) from error
        rows = linked.images.values_list("pk", "file", "stamp", "original__sha256")
        self.known = [_Known(pk, os.fsdecode(bytes(file)), *rest) for pk, file, *rest in rows]
        self.refused: dict[str, list[str]] = {}

    def run(self, progress: Progress) -> dict[str, str]:
        """Returns the folders that could not be read, with their causes."""
        stamps, unreadable = self.listing.stamps, self._unreadable_folders()
        feature_sets.ensure(self.linked.collection)
        # An unmounted share's folder may hold a few stray files, too few to be ours renamed.
        is_nearly_empty = 2 * len(stamps) <= len(self.known)
        if self.known and is_nearly_empty and not any(one.file in stamps for one in self.known):
            raise self._unavailable("none of its files is there")
        current = {one.file for one in self.known if stamps.get(one.file) == one.stamp}
        stale = [one for one in self.known if stamps.get(one.file) != one.stamp]
        self.receipt.duplicates += len(current)
        lost = defaultdict(list)
        for one in stale:
            if not one.file.startswith(tuple(unreadable)):
                lost[one.sha256].append(one)
        # Files at known paths go first, so that a touched file keeps its image ahead of any copy.
        was_known = {one.file for one in stale}
        fresh = sorted(stamps.keys() - current, key=lambda name: (name not in was_known, name))
        for start in range(0, len(fresh), _BATCH):
            progress(start / len(fresh))
            self._take(fresh[start : start + _BATCH], lost)
        if self.known and len(self.refused) == len(stamps):
            raise self._unavailable("it holds no images")
        self._drop(list(chain.from_iterable(lost.values())))
        images.extract_again(self.linked.images.filter(error=originals.UNREACHABLE))
        mounts = sorted({*self.listing.mounts, *unreadable.keys() & self.linked.mounts})
        LinkedFolder.objects.filter(pk=self.linked.pk).update(refused=self.refused, mounts=mounts)
        return {clean_name(folder): cause for folder, cause in unreadable.items()}

    def _unreadable_folders(self) -> dict[str, str]:
        """With their causes. An empty folder that used to be a mount point is one."""
        unreadable = dict(self.listing.unreadable)
        for folder in set(self.linked.mounts) - set(self.listing.mounts):
            if not any(name.startswith(folder) for name in self.listing.stamps):
                unreadable[folder] = "it is not mounted"
        return unreadable

    def _take(self, names: list[str], lost: dict[str, list[_Known]]) -> None:
        read = {name: original for name in names if (original := self._read(name))}
        originals.register(list(read.values()))
        with changes.lock_collection(self.linked.collection_id) as collection:
            if not collection.linked_folders.filter(pk=self.linked.pk).exists():
                raise FolderUnavailableError("The folder has been unlinked.")
            rules, new = list(collection.masks.all()), []
            for name, original in read.items():
                image = ingest.new_image(collection, original, clean_name(name), rules)
                image.link, image.file = self.linked, os.fsencode(name)
                image.stamp = self.listing.stamps[name]
                if same := lost.get(original.sha256):
                    same.sort(
                        key=lambda one: (one.file == name, Path(one.file).name == Path(name).name)
                    )
                    self._move(same.pop().pk, image)
                else:
                    new.append(image)
            self.receipt.added += ingest.create(collection, new)

    def _move(self, pk: int, place: Image) -> None:
        row = Image.objects.filter(pk=pk)
        redone = row.exclude(mask=place.mask, state=Image.State.READY).exists()
        names = ("path", "search_path", "file", "stamp", "mask")
        row.update(**{name: getattr(place, name) for name in names})
        if redone:
            images.enqueue(place.collection, [pk])
        self.receipt.duplicates += 1

    def _drop(self, lost: list[_Known]) -> None:
        """Remove images whose files have gone. A replacement or a copy gets their tags.

        A replacement is a new image, so that no shared page starts to show other pixels.
        """
        ids, at_path, with_hash = {one.pk for one in lost}, {}, {}
        columns = ("pk", "link", "file", "original__sha256")
        rows = self.linked.collection.images.values_list(*columns) if lost else []
        for pk, link, file, sha256 in (row for row in rows if row[0] not in ids):
            with_hash[sha256] = pk
            if link == self.linked.pk:
                at_path[os.fsdecode(bytes(file))] = pk
        for one in lost:
            if successor := at_path.get(one.file) or with_hash.get(one.sha256):
                self._copy_tags_and_fields(one.pk, successor)
        # An unreadable file at a known path may be half written, and its tags must outlast that.
        deleted = [
            one.pk for one in lost if one.file in at_path or one.file not in self.listing.stamps
        ]
        for start in range(0, len(deleted), 500):
            images.delete(Image.objects.filter(pk__in=deleted[start : start + 500]))

    def _copy_tags_and_fields(self, old_id: int, successor_id: int) -> None:
        old, successor = Image.objects.get(pk=old_id), Image.objects.get(pk=successor_id)
        tags = (Tag(image=successor, name=tag.name) for tag in old.tags.all())
        Tag.objects.bulk_create(tags, ignore_conflicts=True)
        if old.metadata:
            successor.metadata = old.metadata | successor.metadata
            metadata.store(self.linked.collection, [successor])

    def _read(self, name: str) -> Original | None:
        stamp, shown = self.listing.stamps[name], clean_name(name)
        seen_stamp, cause = self.linked.refused.get(shown, ("", ""))
        try:
            if seen_stamp != stamp or cause != NOT_AN_IMAGE:
                ingest.check_path(shown)
                with folders.open_unchanged(self.root, name, stamp) as file:
                    header, size = read_header(file), file.seek(0, os.SEEK_END)
                    originals.check_size(size)
                    return Original(sha256=sha256_of(file), size=size, **header._asdict())
        except UnreadableFileError as error:
            cause = str(error)
        except OSError as error:  # It may be readable next time, unchanged.
            stamp, cause = "", f"The file cannot be opened: {error.strerror}."
        self.refused[shown] = [stamp, cause]
        self.receipt.refused.append(Refusal(shown, cause))
        return None

    def _unavailable(self, cause: str) -> FolderUnavailableError:
        return FolderUnavailableError(
            f"{self.root} seems not to be mounted ({cause}). Nothing was removed."
        )
