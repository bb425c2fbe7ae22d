"""One scan of a linked folder. Only new and changed files are read, and none is written."""

import os
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from retrieval.errors import FolderUnavailableError, UnreadableFileError
from retrieval.imaging import copies, folders, read_header, read_picture
from retrieval.imaging.damage import NOT_AN_IMAGE
from retrieval.imaging.files import clean_name, is_system_file, sha256_of
from retrieval.models import Collection, Image, LinkedFolder, Original
from retrieval.services.background.tasks import Progress
from retrieval.services.catalogue import extras, images, ingest, metadata, successors
from retrieval.services.catalogue.folders import overrule_labels
from retrieval.services.catalogue.ingest import Receipt
from retrieval.services.catalogue.refusals import Refusal
from retrieval.services.files import originals
from retrieval.services.indexing import changes, feature_sets

MIN_MASS_REMOVAL, ALWAYS_MASS_REMOVAL = 3, 1000
"""Between these counts, a scan asks before it removes more than half of its folder's images."""
_SAMPLED_REPLACEMENTS = 5
_BACKUP_ENDING = re.compile(r"(_original|~|\.bak|\.orig)$", re.IGNORECASE)
_BATCH = 64


class _Known(NamedTuple):
    pk: int
    file: str
    stamp: str
    sha256: str
    size: int
    is_missing: bool


class Scan:
    def __init__(self, linked: LinkedFolder, receipt: Receipt) -> None:
        self.linked, self.root, self.receipt = linked, Path(linked.path), receipt
        self.listing = _listing(self.root)
        rows = Image.with_missing.filter(link=linked).values_list(
            "pk", "file", "stamp", "original__sha256", "original__size", "state"
        )
        self.known = [
            _Known(pk, os.fsdecode(bytes(file)), stamp, sha256, size, state == Image.State.MISSING)
            for pk, file, stamp, sha256, size, state in rows
        ]
        self.refused: dict[str, list[str]] = {}
        self.read: dict[str, Original | None] = {}
        self.displaced: list[int] = []

    def run(self, progress: Progress) -> dict[str, str]:
        """Returns the folders that could not be read, with their causes."""
        self._refuse_backups()
        sidecars = extras.take_out_sidecars(self.listing.stamps)
        stamps, unreadable = self.listing.stamps, self._unreadable_folders()
        present = [one for one in self.known if not one.is_missing]
        stale = [one for one in present if stamps.get(one.file) != one.stamp]
        lost = [one for one in stale if not one.file.startswith(tuple(unreadable))]
        current = {one.file for one in present if stamps.get(one.file) == one.stamp}
        # Files at known paths go first, so that a touched file keeps its image ahead of any copy.
        was_known = {one.file for one in self.known}
        fresh = sorted(stamps.keys() - current, key=lambda name: (name not in was_known, name))
        self._ask_before_mass_removal(lost, fresh, len(present), progress)

        feature_sets.ensure(self.linked.collection)
        self.receipt.duplicates += len(current)
        unclaimed, new_after = defaultdict(list), self._last_id_of_a_finished_scan()
        for one in chain((one for one in self.known if one.is_missing), lost):
            unclaimed[one.sha256].append(one)
        for start in range(0, len(fresh), _BATCH):
            progress(start / len(fresh))
            self._take(fresh[start : start + _BATCH], unclaimed)
        gone = [one.pk for one in chain.from_iterable(unclaimed.values()) if not one.is_missing]
        images.set_missing(self.linked.collection, gone)
        for name, cause in extras.pair_linked(self.linked, sidecars, tuple(unreadable)).items():
            self._refuse(name, "", cause)
        successors.find(self.linked, new_after, self.displaced)

        images.extract_again(self.linked.images.filter(error=originals.UNREACHABLE))
        mounts = sorted({*self.listing.mounts, *unreadable.keys() & self.linked.mounts})
        finished = {"held_count": 0, "allowed_count": 0, "new_after": None}
        self._row().update(refused=self.refused, mounts=mounts, **finished)
        return {clean_name(folder): cause for folder, cause in unreadable.items()}

    def _row(self) -> QuerySet[LinkedFolder]:
        return LinkedFolder.objects.filter(pk=self.linked.pk)

    def _last_id_of_a_finished_scan(self) -> int:
        """It is noted first, so that a scan which takes over from this one still knows it."""
        if self.linked.new_after is None:
            self.linked.new_after = max((one.pk for one in self.known), default=0)
            self._row().update(new_after=self.linked.new_after)
        return self.linked.new_after

    def _refuse_backups(self) -> None:
        """Or the backup, which has the old bytes, would be taken for the file under a new name."""
        stamps = self.listing.stamps
        for name in list(filter(_BACKUP_ENDING.search, stamps)):
            if _BACKUP_ENDING.sub("", name) in stamps:
                cause = "It is an editor's backup of another file."
                self.refused[clean_name(name)] = [stamps.pop(name), cause]

    def _unreadable_folders(self) -> dict[str, str]:
        """With their causes. An empty folder that used to be a mount point is one."""
        unreadable = dict(self.listing.unreadable)
        for folder in set(self.linked.mounts) - set(self.listing.mounts):
            is_empty = not any(name.startswith(folder) for name in self.listing.stamps)
            if is_empty and (self.root / folder).is_dir():
                unreadable[folder] = "its share is not mounted"
        return unreadable

    def _ask_before_mass_removal(
        self, lost: list[_Known], fresh: list[str], total: int, progress: Progress
    ) -> None:
        """Another disk at the same path must change nothing. Moved and edited files are no loss."""
        most = min(max(total // 2, MIN_MASS_REMOVAL - 1), ALWAYS_MASS_REMOVAL - 1)
        most = max(most if self.listing.stamps else 0, self.linked.allowed_count)
        lost = [one for one in lost if not is_system_file(one.file)]
        if len(lost) <= most:
            return
        sizes, found = {one.size for one in lost}, set()
        for done, name in enumerate(fresh):
            progress(done / len(fresh))
            if folders.size_in(self.listing.stamps[name]) in sizes and (file := self._read(name)):
                found.add(file.sha256)
        lost = [one for one in lost if one.sha256 not in found]
        replaced = [one for one in lost if one.file in self.listing.stamps]
        count = len(lost) - (len(replaced) if self._were_edited(replaced) else 0)
        if count > most:
            self._row().update(held_count=count, allowed_count=0)
            raise FolderUnavailableError(
                f"{count:,} of its {total:,} images are no longer in {self.root}. It may be "
                "another disk, or its share may not be mounted. Nothing was removed."
            )

    def _were_edited(self, replaced: list[_Known]) -> bool:
        """Whether most of a sample still show the same pictures."""
        sample = replaced[:: len(replaced) // _SAMPLED_REPLACEMENTS + 1]
        return 2 * sum(map(self._looks_the_same, sample)) > len(sample)

    def _looks_the_same(self, one: _Known) -> bool:
        image = Image.with_missing.select_related("original").get(pk=one.pk)
        try:
            with folders.open_unchanged(self.root, one.file, self.listing.stamps[one.file]) as file:
                now = read_picture(file, ignore=image.mask).pixels
        except UnreadableFileError, OSError:
            return False
        return copies.is_edit(successors.pixels_of(image), now)

    def _take(self, names: list[str], unclaimed: dict[str, list[_Known]]) -> None:
        read = {name: original for name in names if (original := self._read(name))}
        originals.register(list(read.values()))
        with changes.lock_collection(self.linked.collection_id) as collection:
            if not self._row().exists():
                raise FolderUnavailableError("The folder has been unlinked.")
            rules, new = list(collection.masks.all()), []
            for name, original in read.items():
                image = ingest.new_image(collection, original, clean_name(name), rules)
                image.link, image.file = self.linked, os.fsencode(name)
                image.stamp = self.listing.stamps[name]
                if same := unclaimed.get(original.sha256):
                    same.sort(
                        key=lambda one: (one.file == name, Path(one.file).name == Path(name).name)
                    )
                    self._move(collection, same.pop(), image)
                else:
                    new.append(image)
            self.receipt.added += ingest.create(collection, new)
        for name in names:
            del self.read[name]

    def _move(self, collection: Collection, one: _Known, place: Image) -> None:
        row = Image.with_missing.filter(pk=one.pk)
        is_outdated = row.exclude(mask=place.mask, state=Image.State.READY).exists()
        names = ("path", "search_path", "file", "stamp", "mask")
        row.update(**{name: getattr(place, name) for name in names})
        overrule_labels(collection, {one.pk: (clean_name(one.file), place.path)})
        if one.is_missing:
            images.bring_back(collection, [one.pk])
            # A field's unit may have changed meanwhile.
            metadata.store(collection, list(row.select_related("original")))
            self.receipt.added.append(one.pk)
            return
        if is_outdated:
            images.enqueue(collection, [one.pk])
        if os.fsencode(one.file) != place.file and one.file in self.listing.stamps:
            self.displaced.append(one.pk)
        self.receipt.duplicates += 1

    def _read(self, name: str) -> Original | None:
        """A file's hash and header, or None if it is refused."""
        if name not in self.read:
            self.read[name] = self._read_anew(name)
        return self.read[name]

    def _read_anew(self, name: str) -> Original | None:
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
        self._refuse(name, stamp, cause)
        return None

    def _refuse(self, name: str, stamp: str, cause: str) -> None:
        self.refused[clean_name(name)] = [stamp, cause]
        self.receipt.refused.append(Refusal(clean_name(name), cause))


def _listing(root: Path) -> folders.Listing:
    try:
        return folders.list_files(root, settings.DATA_DIR)
    except FileNotFoundError as error:
        raise FolderUnavailableError(
            f"{root} is not there. It has been renamed or deleted, or its share is disconnected. "
            "Nothing was removed."
        ) from error
    except OSError as error:
        raise FolderUnavailableError(
            f"{root} cannot be read ({error.strerror}). Nothing was removed."
        ) from error
