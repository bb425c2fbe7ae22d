"""Checking rows, files and indexes against each other. Only what is derived is ever repaired."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched

from django.core.files.storage import Storage, default_storage, storages
from django.db.models import Count, Exists, OuterRef, QuerySet

from retrieval.errors import TexsiteError
from retrieval.imaging.files import sha256_of
from retrieval.models import Collection, FeatureSet, Image, Original
from retrieval.services.catalogue import images
from retrieval.services.files import originals, renditions
from retrieval.services.indexing import changes, feature_sets, indexes

_BATCH = 2000


@dataclass(frozen=True)
class Finding:
    kind: str
    """One of missing, altered, orphaned and inconsistent."""
    subject: str
    detail: str
    repair: Callable[[], object] | None = None


def findings(progress: Callable[[int, int], object]) -> Iterator[Finding]:
    """It can run beside a working site: what is under way is not taken for damage."""
    yield from _originals(progress)
    yield from _orphans()
    for collection in Collection.objects.all():
        with suppress(changes.CollectionGoneError):
            yield from _counts(collection)
            yield from _thumbnails(collection)
    for feature_set in feature_sets.current().select_related("collection"):
        yield from _features(feature_set)


def _in_batches[Row: (Original, Image)](rows: QuerySet[Row]) -> Iterator[Row]:
    last = 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk")[:_BATCH]):
        yield from batch
        last = batch[-1].pk


def _originals(progress: Callable[[int, int], object]) -> Iterator[Finding]:
    used = originals.in_use()
    total = used.count()
    for done, original in enumerate(_in_batches(used)):
        progress(done, total)
        try:
            with originals.open_original(original) as file:
                if sha256_of(file) != original.sha256:
                    advice = (
                        f"Restore originals/{original.file_name}, or delete it and upload it again."
                    )
                    yield Finding("altered", _name(original), f"Its bytes have changed. {advice}")
        except (TexsiteError, OSError) as error:
            yield Finding("missing", _name(original), str(error))


def _name(original: Original) -> str:
    image = original.images.select_related("collection").first()
    return f"{image.collection}/{image.path}" if image else f"the query {original.examples.first()}"


def _orphans() -> Iterator[Finding]:
    for name in _unknown_files(default_storage, ""):
        yield Finding(
            "orphaned", f"originals/{name}", "Nothing refers to it. Add it, or delete it."
        )
    derived = storages["derived"]
    for rendition in renditions.RENDITIONS.values():
        for name in _unknown_files(derived, rendition.folder):
            repair = partial(derived.delete, name)
            yield Finding("orphaned", f"derived/{name}", "Its original has gone.", repair)


def _unknown_files(storage: Storage, folder: str) -> Iterator[str]:
    """The files below a folder whose names begin with no original's hash."""
    try:
        folders, names = storage.listdir(folder)
    except FileNotFoundError:
        return
    files = (name for name in names if not name.startswith(".draft"))
    for batch in batched(files, _BATCH):
        rows = originals.kept().filter(sha256__in=[name[:64] for name in batch])
        known = set(rows.values_list("sha256", flat=True))
        paths = (f"{folder}/{name}".lstrip("/") for name in batch if name[:64] not in known)
        yield from filter(storage.exists, paths)
    for inner in folders:
        yield from _unknown_files(storage, f"{folder}/{inner}".lstrip("/"))


def _counts(collection: Collection) -> Iterator[Finding]:
    if _recount(collection, save=False):
        repair = partial(_recount, collection, save=True)
        yield Finding("inconsistent", str(collection), "Its counts of images are wrong.", repair)


def _recount(collection: Collection, *, save: bool) -> bool:
    with changes.lock_collection(collection.pk) as held:
        states = dict(held.images.values_list("state").annotate(Count("pk")))
        true = {f"{state}_count": states.get(state, 0) for state in Image.PRESENT_STATES}
        sizes = {one: one.features.count() for one in held.feature_sets.all()}
        is_wrong = any(getattr(held, name) != count for name, count in true.items())
        if save:
            Collection.objects.filter(pk=held.pk).update(**true)
            for one, size in sizes.items():
                FeatureSet.objects.filter(pk=one.pk).update(size=size)
        return is_wrong or any(one.size != size for one, size in sizes.items())


def _thumbnails(collection: Collection) -> Iterator[Finding]:
    for image in _in_batches(collection.newest_images().filter(jobs=None)):
        if not storages["derived"].exists(renditions.THUMBNAIL.file_name(image.reading)):
            repair = partial(renditions.THUMBNAIL.save, image.reading)
            yield Finding("missing", f"{collection}/{image.path}", "It has no thumbnail.", repair)


def _features(feature_set: FeatureSet) -> Iterator[Finding]:
    collection, name = feature_set.collection, f"{feature_set.collection} ({feature_set.method})"
    described, pending = (
        Exists(rows.filter(image=OuterRef("pk")))
        for rows in (feature_set.features, feature_set.jobs)
    )
    missed = collection.images.exclude(state=Image.State.FAILED).filter(~described, ~pending)
    if feature_set.method == collection.method and (count := missed.count()):
        repair = partial(images.extract_again, missed)
        yield Finding("missing", name, f"{count:,} of its images have no features.", repair)
    if fault := indexes.fault(feature_set):
        yield Finding("altered", name, fault, partial(indexes.rebuild, feature_set))
