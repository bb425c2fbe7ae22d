"""What a person asks of a search. Pages, the API and the command line all ask in these terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec
from django.core.files import File

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.imaging.files import Entry
from retrieval.methods import DEFAULT_METHOD, get_method
from retrieval.models import Collection, Example, Search
from retrieval.services.catalogue.filters import Filters
from retrieval.services.catalogue.metadata import column_named
from retrieval.services.indexing import feature_sets
from retrieval.services.search import examples

MAX_COLLECTIONS = 50
MAX_EXAMPLES = 20
MAX_MARKS = 300


class Options(msgspec.Struct, frozen=True):
    """How to search. What is left empty is chosen to suit."""

    method: str = ""
    ranking: str = ""
    colour: float | None = None
    """How much colour matters, from 0 to 1."""
    inside: bool | None = None
    """Whether to look inside large images. By default, for a crop or a much smaller picture."""
    same_grain: bool = False
    same_scale: bool = True
    """Whether to compare at one physical size, where pixel sizes are known."""
    group_by: str = ""
    """A field. Only the best image with each of its values is shown."""
    filters: Filters = Filters()

    def resolved(self, collections: Sequence[Collection]) -> Options:
        """With a method that all the collections share, and one of its rankings."""
        mains = {self.method} if self.method else set(map(feature_sets.usable_method, collections))
        method = get_method(mains.pop() if len(mains) == 1 else DEFAULT_METHOD)
        wanted = self.ranking or (method.colourless if self.colour == 0 else None)
        ranking = method.ranking(wanted)
        return msgspec.structs.replace(self, method=method.name, ranking=ranking.name)


class Mark(msgspec.Struct, frozen=True):
    """A result that was "more like this" or "not this"."""

    image: int
    liked: bool
    box: Box | None = None


@dataclass(frozen=True)
class SearchRequest:
    collections: Sequence[Collection]
    examples: Sequence[Example]
    options: Options = Options()
    marks: Sequence[Mark] = ()

    @classmethod
    def of(cls, search: Search) -> Self:
        options = msgspec.convert(search.options, Options)
        marks = msgspec.convert(search.marks, list[Mark])
        return cls(list(search.collections.all()), list(search.examples.all()), options, marks)

    def with_options(self, **changes: Any) -> Self:
        """A new method or colour weight chooses its own ranking, unless one is given too."""
        if "method" in changes or "colour" in changes:
            changes.setdefault("ranking", "")
        return replace(self, options=msgspec.structs.replace(self.options, **changes))

    def with_crop(self, crop: Box | None) -> Self:
        """With another box of the first example, or with all of it. Marks were about the old."""
        _check_example_count(len(self.examples))
        first, *others = self.examples
        if (crop or first.original.box) == first.box:
            return self
        return replace(self, examples=[examples.copy(first, crop=crop), *others], marks=())

    def with_marks(self, earlier: Search, liked: Iterable[int], disliked: Iterable[int]) -> Self:
        """With further marks, on an earlier search's results or on what it had marked."""
        boxes = {pk: box for pk, _, *box in earlier.results}
        boxes |= {mark["image"]: mark["box"] for mark in earlier.marks}
        verdicts = {mark.image: mark.liked for mark in self.marks}
        verdicts |= dict.fromkeys(liked, True) | dict.fromkeys(disliked, False)
        if not verdicts.keys() <= boxes.keys():
            raise InvalidRequestError("Only a search's own results can be marked.")
        marks = [Mark(pk, is_liked, Box(*boxes[pk])) for pk, is_liked in verdicts.items()]
        return replace(self, marks=marks)

    def resolved(self) -> Self:
        """Checked, with its method and ranking chosen, and its examples' masks up to date."""
        if not 0 < len(self.collections) <= MAX_COLLECTIONS:
            raise InvalidRequestError(f"Choose from 1 to {MAX_COLLECTIONS} collections.")
        _check_example_count(len(self.examples))
        if len(self.marks) > MAX_MARKS:
            raise InvalidRequestError(f"A search can have up to {MAX_MARKS} marks.")
        fields = [self.options.group_by, *(one.field for one in self.options.filters.where)]
        for name in filter(None, fields):
            if not any(column_named(collection, name) for collection in self.collections):
                raise InvalidRequestError(f"There is no field “{name}”.")
        return replace(
            self,
            examples=[examples.up_to_date(one, self.collections) for one in self.examples],
            options=self.options.resolved(self.collections),
        )

    def notes(self) -> list[str]:
        """For a resolved request: what searching several collections together has changed."""
        if len(self.collections) == 1:
            return []
        notes, used = [], get_method(self.options.method)
        for collection in self.collections:
            fields = [one.field for one in self.options.filters.where]
            if lacking := [name for name in fields if not column_named(collection, name)]:
                notes.append(f"“{collection}” was left out, since it has no field “{lacking[0]}”.")
            elif collection.method != used.name:
                notes.append(
                    f"“{collection}” was searched with {used.title}, not with its own "
                    f"{collection.get_method_display()}, since one search uses one method."
                )
        return notes


def uploaded_examples(files: Sequence[File[bytes]]) -> list[Example]:
    """Store a request's files as examples, unless there are too many."""
    if files:
        _check_example_count(len(files))
    return [examples.of_upload(Entry(str(file.name), file.open)) for file in files]


def _check_example_count(count: int) -> None:
    if not 0 < count <= MAX_EXAMPLES:
        raise InvalidRequestError(f"Choose from 1 to {MAX_EXAMPLES} images to search with.")
