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
from retrieval.services import feature_sets, images, intake, ledger, metadata, originals
from retrieval.services.intake import Receipt, Refusal

_BATCH = 64


class _Known(NamedTuple):
    pk: int
    file: str
    stamp: str
    sha256: str


class Scan:
    def __init__(self, linked: LinkedFolder) -> None:
        self.linked, self.root, self.receipt = linked, Path(linked.path), Receipt()
        try:
            self.listing = folders.survey(self.root, settings.DATA_DIR)
        except OSError as error:
            raise self._unavailable(str(error.strerror)) from error
        rows = linked.images.values_list("pk", "file", "stamp", "original__sha256")
        self.known = [_Known(pk, os.fsdecode(bytes(file)), *rest) for pk, file, *rest in rows]
        self.refused: dict[str, list[str]] = {}

    def run(self) -> Receipt:
        """Bring the collection in step with the folder. It sets `linked`'s fields, unsaved."""
        stamps, closed = self.listing.stamps, self._closed_folders()
        feature_sets.ensure(self.linked.collection)
        # A bare mount point may hold a few strays, which are too few to be the files, moved.
        is_bare = 2 * len(stamps) <= len(self.known)
        if self.known and is_bare and not any(one.file in stamps for one in self.known):
            raise self._unavailable("none of its files is there")
        current = {one.file for one in self.known if stamps.get(one.file) == one.stamp}
        stale = [one for one in self.known if stamps.get(one.file) != one.stamp]
        self.receipt.duplicates = len(current)
        lost = defaultdict(list)
        for one in stale:
            if not one.file.startswith(tuple(closed)):
                lost[one.sha256].append(one)
        # Files at known paths go first, so that a copy never takes a touched file's image.
        was_known = {one.file for one in stale}
        fresh = sorted(stamps.keys() - current, key=lambda name: (name not in was_known, name))
        for start in range(0, len(fresh), _BATCH):
            self._take(fresh[start : start + _BATCH], lost)
        if self.known and len(self.refused) == len(stamps):
            raise self._unavailable("it holds no images")
        self._drop(list(chain.from_iterable(lost.values())))
        images.extract_again(self.linked.images.filter(error=originals.UNREACHABLE))
        self.linked.refused = self.refused
        self.linked.mounts = sorted({*self.listing.mounts, *closed.keys() & self.linked.mounts})
        self.linked.problem = " ".join(
            f"{clean_name(folder)} cannot be read ({cause}), so its images were kept."
            for folder, cause in list(closed.items())[:5]
        )
        return self.receipt

    def _closed_folders(self) -> dict[str, str]:
        """Those that cannot be seen into: unreadable ones, and the empty places of lost mounts."""
        closed = dict(self.listing.unreadable)
        for folder in set(self.linked.mounts) - set(self.listing.mounts):
            if not any(name.startswith(folder) for name in self.listing.stamps):
                closed[folder] = "it is not mounted"
        return closed

    def _take(self, names: list[str], lost: dict[str, list[_Known]]) -> None:
        read = {name: original for name in names if (original := self._read(name))}
        originals.register(list(read.values()))
        with ledger.locked(self.linked.collection_id) as collection:
            if not collection.linked_folders.filter(pk=self.linked.pk).exists():
                raise FolderUnavailableError("The folder has been unlinked.")
            rules, new = list(collection.masks.all()), []
            for name, original in read.items():
                image = intake.new_image(collection, original, clean_name(name), rules)
                image.link, image.file = self.linked, os.fsencode(name)
                image.stamp = self.listing.stamps[name]
                if same := lost.get(original.sha256):
                    same.sort(
                        key=lambda one: (one.file == name, Path(one.file).name == Path(name).name)
                    )
                    self._move(same.pop().pk, image)
                else:
                    new.append(image)
            self.receipt.added += intake.create(collection, new)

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
            if heir := at_path.get(one.file) or with_hash.get(one.sha256):
                self._hand_on(one.pk, heir)
        # An unreadable file at a known path may be half written, and its tags must outlast that.
        doomed = [
            one.pk for one in lost if one.file in at_path or one.file not in self.listing.stamps
        ]
        for start in range(0, len(doomed), 500):
            images.delete(Image.objects.filter(pk__in=doomed[start : start + 500]))

    def _hand_on(self, *ids: int) -> None:
        old, heir = (Image.objects.get(pk=pk) for pk in ids)
        tags = (Tag(image=heir, name=tag.name) for tag in old.tags.all())
        Tag.objects.bulk_create(tags, ignore_conflicts=True)
        if old.metadata:
            heir.metadata = old.metadata | heir.metadata
            metadata.store(self.linked.collection, [heir])

    def _read(self, name: str) -> Original | None:
        stamp, shown = self.listing.stamps[name], clean_name(name)
        seen_stamp, cause = self.linked.refused.get(shown, ("", ""))
        try:
            if seen_stamp != stamp or cause != NOT_AN_IMAGE:
                intake.check_path(shown)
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
