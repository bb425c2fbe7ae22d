"""Saved searches. Every change makes a new one, so each keeps its URL and its results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Self

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Box
from retrieval.imaging.files import Entry, clean_name
from retrieval.models import Collection, Example, Image, Search
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services import feature_sets, inquiries, originals, ranking, specimens, tags
from retrieval.services.inquiries import Inquiry, Mark, Options

KEPT_RESULTS = 1000
KEPT = timedelta(days=30)
"""How long a search without a name stays."""


class Hit(NamedTuple):
    rank: int
    image: Image
    score: float
    box: Box

    @property
    def is_part(self) -> bool:
        return self.box != self.image.original.box


@dataclass(frozen=True)
class Draft:
    """A search that has not run yet."""

    collections: Sequence[Collection]
    examples: Sequence[Example]
    options: Options = Options()
    marks: Sequence[Mark] = ()

    @classmethod
    def of(cls, search: Search) -> Self:
        options = msgspec.convert(search.options, Options)
        marks = msgspec.convert(search.marks, list[Mark])
        return cls(list(search.collections.all()), list(search.examples.all()), options, marks)

    def inquiry(self) -> Inquiry:
        inquiries.check_example_count(len(self.examples))
        for example in self.examples:
            if example.is_gone:
                raise InvalidRequestError(f"The example “{example}” has been deleted.")
            if image := example.image:
                example.mask, example.pixel_size = image.mask, image.pixel_size
                continue
            file = example.original
            example.mask, example.pixel_size = specimens.inherited(
                file.sha256, file, self.collections
            )
        decoded = [specimens.of_example(example) for example in self.examples]
        return Inquiry(self.collections, decoded, self.options, self.marks)


def example_of(image: Image, crop: Box | None = None) -> Example:
    return Example(
        original=image.original,
        image=image,
        name=image.path,
        crop=crop,
        mask=image.mask,
        pixel_size=image.pixel_size,
    )


def uploaded_example(entry: Entry, crop: Box | None = None) -> Example:
    """Store a query's file, if it is an image."""
    name = clean_name(entry.name)[-MAX_PATH_LENGTH:]
    try:
        with originals.receive(entry) as arrival:
            [original] = originals.store([arrival])
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{name}: {error}") from error
    return Example(original=original, uploaded=True, name=name, crop=crop)


def cropped(example: Example, crop: Box | None) -> Example:
    """An unsaved copy of an example, with another crop."""
    kept = {
        name: getattr(example, name)
        for name in ("original", "image_id", "uploaded", "name", "mask", "pixel_size")
    }
    return Example(crop=crop, **kept)


def marked(search: Search, verdicts: Mapping[int, bool]) -> list[Mark]:
    """Marks for a search's results, or for what it had marked, by whether each is liked."""
    boxes = {pk: box for pk, _, *box in search.results}
    boxes |= {mark["image"]: mark["box"] for mark in search.marks}
    if not verdicts.keys() <= boxes.keys():
        raise InvalidRequestError("Only a search's own results can be marked.")
    return [Mark(pk, liked, Box(*boxes[pk])) for pk, liked in verdicts.items()]


def run(user: User, draft: Draft) -> Search:
    prepared = ranking.prepare(draft.inquiry())
    answer = prepared.answer(KEPT_RESULTS)
    sets = [source.feature_set for source in prepared.sources]
    indexed = [feature_sets.progress_of(one) for one in sets]
    with transaction.atomic():
        search = Search.objects.create(
            owner=user,
            options=msgspec.to_builtins(prepared.options),
            marks=msgspec.to_builtins(draft.marks),
            results=[[pk, score, *box] for pk, score, box in answer.results],
            inside=prepared.query.inside,
            to_scale=prepared.query.spans is not None,
            unmatched=answer.unmatched,
            searched_count=sum(one.size for one in sets),
            missed_count=sum(part.left + part.windows_left for part in indexed),
        )
        search.collections.add(*draft.collections)
        examples = [cropped(example, example.crop) for example in draft.examples]
        for example in examples:
            example.search = search
        Example.objects.bulk_create(examples)
    return search


def hits(search: Search, visible: QuerySet[Image], start: int, count: int) -> list[Hit]:
    """A stretch of a saved search's results, without the images that have gone since."""
    results = search.results[start : start + count]
    # After a restore, a newer image may have the id of one that was deleted.
    images = visible.filter(created_at__lte=search.created_at).select_related("original")
    found = images.in_bulk([pk for pk, *_ in results])
    tags.attach(found.values())
    collections = Collection.objects.in_bulk({image.collection_id for image in found.values()})
    if any(image.metadata for image in found.values()):
        prefetch_related_objects(list(collections.values()), "columns")
    for image in found.values():
        image.collection = collections[image.collection_id]
    return [
        Hit(place, found[pk], score, Box(*box))
        for place, (pk, score, *box) in enumerate(results, start + 1)
        if pk in found
    ]


def progress(collections: Iterable[Collection], method: str) -> feature_sets.Progress:
    parts = [feature_sets.progress(collection, method) for collection in collections]
    return feature_sets.Progress(
        sum(part.done for part in parts),
        sum(part.total for part in parts),
        max(part.problem for part in parts),
        sum(part.windows_left for part in parts),
    )


def rename(search: Search, name: str) -> None:
    search.name = " ".join(name.split())
    if len(search.name) > 200 or not search.name.isprintable():
        raise InvalidRequestError("A name can have up to 200 characters.")
    search.save(update_fields=["name"])


def remove_old() -> None:
    Search.objects.filter(name="", shares=None, created_at__lt=timezone.now() - KEPT).delete()
