"""Adding files to a collection. Once this returns, they are stored and their jobs are enqueued."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice

from django.contrib.auth.models import User
from django.core.files import File

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging.decoding import check_whole
from retrieval.imaging.files import Entry, unpack
from retrieval.imaging.zips import UnknownEncodingError
from retrieval.models import Collection, Image, Mask, Original
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services.catalogue import images, masks, refusals, uploaded_sidecars
from retrieval.services.catalogue.refusals import Refusal
from retrieval.services.files import originals
from retrieval.services.indexing import changes, feature_sets

BATCH = 32


@dataclass
class Receipt:
    added: list[int] = field(default_factory=list)
    """The ids of the images that now wait for a worker."""
    duplicates: int = 0
    sidecars: int = 0
    """How many were paired."""
    refused: list[Refusal] = field(default_factory=list)
    unclear_zips: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each refused ZIP whose names need an encoding, how one of them reads under each."""

    def summary(self) -> dict[str, object]:
        refused = [refusal._asdict() for refusal in self.refused]
        return {"added": len(self.added), "duplicates": self.duplicates, "refused": refused}

    def move_failed_to_refused(self, collection: Collection) -> None:
        """Count as refused the files that turned out to be unreadable once they were decoded."""
        added = set(self.added)
        failed = [i for i in collection.images.filter(state=Image.State.FAILED) if i.pk in added]
        self.added = sorted(added - {image.pk for image in failed})
        self.refused += [Refusal(image.path, image.error) for image in failed]


def add_files(collection: Collection, entries: Iterable[Entry], uploader: User | None) -> Receipt:
    """Add each entry, unless the collection already has the same bytes at the same path."""
    feature_sets.ensure(collection)
    receipt, entries, names = Receipt(), iter(entries), list[str]()
    while taken := _add_batch(collection, entries, uploader, receipt):
        names += taken
    outcomes = list(uploaded_sidecars.pair(collection, uploader, names))
    receipt.sidecars, unused = outcomes.count(None), list(filter(None, outcomes))
    # Over the web, a sidecar's image may be in the next request.
    receipt.refused += [r for r in unused if not uploader or r.reason != uploaded_sidecars.WAITING]
    if uploader:
        refusals.record(collection, uploader, unused)
    return receipt


def add_posted(
    collection: Collection,
    uploader: User,
    files: Sequence[File[bytes]],
    paths: Sequence[str],
    zip_encoding: str = "",
) -> Receipt:
    """Add the files of a request. `paths` come apart, since Django strips a name's folders."""
    if paths and len(paths) != len(files):
        raise InvalidRequestError("Give one path for each file.")
    names = paths or [str(file.name) for file in files]
    refusals.forget(collection, uploader, names)
    named = zip(names, files, strict=True)
    entries = (
        entry for path, file in named for entry in unpack(Entry(path, file.open), zip_encoding)
    )
    return add_files(collection, entries, uploader)


def check_path(path: str) -> None:
    if len(path) > MAX_PATH_LENGTH:
        raise UnreadableFileError(f"The path is over {MAX_PATH_LENGTH} characters.")


def new_image(
    collection: Collection, original: Original, path: str, rules: Sequence[Mask]
) -> Image:
    image = Image(collection=collection, original=original, pixel_size=original.pixel_size)
    image.mask = masks.areas_for(path, rules)
    return image.move_to(path)


def create(collection: Collection, fresh: Sequence[Image]) -> list[int]:
    """Save new images, and enqueue their jobs. The caller holds the collection's lock."""
    ids = [image.pk for image in Image.objects.bulk_create(fresh)]
    changes.update_counts(collection, new=[image.state for image in fresh])
    images.enqueue(collection, ids)
    return ids


def _add_batch(
    collection: Collection, entries: Iterator[Entry], uploader: User | None, receipt: Receipt
) -> list[str]:
    """Returns the names of the entries that it took."""
    names, arrivals, refused, taken = [], [], [], []
    with ExitStack() as stack:
        for entry in islice(entries, BATCH):
            try:
                taken.append(entry.name)
                check_path(entry.name)
                if not (image_file := uploaded_sidecars.take(collection, uploader, entry)):
                    continue
                arrival = stack.enter_context(originals.receive(image_file))
                check_whole(arrival.content, arrival.original.format)
                arrivals.append(arrival)
                names.append(entry.name)
            except UnreadableFileError as error:
                refused.append(Refusal(entry.name, str(error)))
                if isinstance(error, UnknownEncodingError):
                    receipt.unclear_zips[entry.name] = error.readings
        stored = originals.store(arrivals)
    if stored:
        added = _register(collection, list(zip(names, stored, strict=True)), uploader)
        receipt.added += added
        receipt.duplicates += len(stored) - len(added)
    if uploader:
        refusals.forget(collection, uploader, names)
        refusals.record(collection, uploader, refused)
    receipt.refused += refused
    return taken


def _register(
    collection: Collection, files: Sequence[tuple[str, Original]], uploader: User | None
) -> list[int]:
    """Create the missing images. One that failed before is tried again, and counts as added."""
    with changes.lock_collection(collection.pk) as collection:
        # Narrowed by original alone, whose index is far more selective than the collection's.
        similar = Image.objects.filter(original__in=[original for _, original in files])
        here = (i for i in similar if i.collection_id == collection.pk and not i.link_id)
        known, rules = {(i.path, i.original_id): i for i in here}, list(collection.masks.all())
        fresh, failed = [], []
        for path, original in dict.fromkeys(files):
            image = known.get((path, original.pk))
            if image is None:
                fresh.append(new_image(collection, original, path, rules))
                fresh[-1].uploader = uploader
            elif image.state == Image.State.FAILED:
                failed.append(image.pk)
        images.enqueue(collection, failed)
        return create(collection, fresh) + failed
