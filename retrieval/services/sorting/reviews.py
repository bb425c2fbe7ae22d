"""Suggestions as people see them, and the labels that they give in answer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Annotated, NamedTuple, Self

import msgspec

from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import Image, Labeller
from retrieval.services import edits
from retrieval.services.background import tasks
from retrieval.services.catalogue.filters import Filters
from retrieval.services.indexing import changes
from retrieval.services.sorting import labellers, schemes
from retrieval.services.sorting.members import Members
from retrieval.services.sorting.schemes import Scheme
from retrieval.sorting.classifier import status_of

STATUSES = {
    "unfamiliar": "Unfamiliar",
    "doubtful": "Doubtful",
    "sure": "Sure",
    "decided": "Decided",
}
_BATCH = 500


class Row(NamedTuple):
    """An image of the batch. One that a person labelled first has no suggestion."""

    image: int
    path: str
    given: str
    """A person's label, if it has one by now."""
    suggestion: str = ""
    runner_up: str = ""
    confidence: float | None = None
    novelty: float | None = None
    nearest: Sequence[int] = ()

    @property
    def label(self) -> str:
        return self.given or self.suggestion

    @property
    def opinion(self) -> str:
        return status_of(self.confidence or 0, self.novelty or 0)

    @property
    def unfamiliar(self) -> bool:
        return self.opinion == "unfamiliar"

    @property
    def status(self) -> str:
        return "decided" if self.given else self.opinion


class Decision(NamedTuple):
    image: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    label: str
    """Empty to take a label back."""
    seen: str | None = ""
    """The person's label that its author believes the image to have. None to replace any."""
    may_add_class: bool = False


class Tally(NamedTuple):
    label: str
    examples: int
    """With those decisions that count as such."""
    decided: int
    sure: int
    doubtful: int
    unfamiliar: int

    @property
    def total(self) -> int:
        """In the batch. An unfamiliar image counts for no class."""
        return self.decided + self.sure + self.doubtful


@dataclass(frozen=True)
class Review:
    labeller: Labeller
    members: Members

    @classmethod
    def of(cls, labeller: Labeller) -> Self:
        """Looking at suggestions that are out of date has them made again."""
        members = Members.of(labeller)
        labellers.catch_up(labeller, members)
        return cls(labeller, members)

    @cached_property
    def rows(self) -> list[Row]:
        """The unfamiliar first, and then the most doubtful."""
        collection, folder = self.labeller.collection, self.labeller.folder
        images = Filters(folder=folder).apply(collection.newest_images(), collection)
        names = ("label", "runner_up", "confidence", "novelty", "nearest")
        rows = []
        for pk, path, *opinion in images.values_list(
            "pk", "path", *(f"suggestion__{name}" for name in names)
        ):
            given = self.members.label_of(pk)
            if opinion[0] is not None:
                rows.append(Row(pk, path, given, *opinion))
            elif given and folder:  # Without a folder, nothing tells it from the library.
                rows.append(Row(pk, path, given))
        return sorted(rows, key=lambda row: (not row.unfamiliar, row.confidence or 0, row.image))

    def shown(self, status: str = "", label: str = "") -> list[Row]:
        """Those of a status, or by default all that are undecided."""
        rows = (row for row in self.rows if (row.status == status if status else not row.given))
        return [row for row in rows if not label or row.label == label]

    def tallies(self) -> list[Tally]:
        examples = Counter(self.members.examples.values())
        counts = Counter((row.label, row.status) for row in self.rows)
        names = dict.fromkeys([*self.labeller.classes, *sorted(label for label, _ in counts)])
        return [
            Tally(name, examples[name], **{status: counts[name, status] for status in STATUSES})
            for name in names
        ]

    def labels_table(self) -> Iterator[Sequence[object]]:
        yield "image", "label", "status", "suggestion", "confidence", "novelty"
        for row in sorted(self.rows, key=lambda row: row.path):
            figures = (one and round(one, 4) for one in (row.confidence, row.novelty))
            yield row.path, row.label, row.status, row.suggestion, *figures

    def counts_table(self) -> Iterator[Sequence[object]]:
        yield "label", "total", "decided", "sure", "doubtful"
        for one in self.tallies():
            yield one.label, one.total, one.decided, one.sure, one.doubtful
        yield "(unfamiliar)", len(self.shown("unfamiliar")), "", "", ""


def decide(labeller: Labeller, decisions: Sequence[Decision]) -> dict[int, str]:
    """Store people's labels, which join the examples. Returns them as they are now spelt.

    If an image has meanwhile been given another label, nothing is stored.
    """
    row = Labeller.objects.filter(pk=labeller.pk)
    with changes.lock_collection(labeller.collection_id):
        scheme, classes = schemes.of(labeller := row.get()), set(labeller.classes)
        spelt = {text: _spelt(text, scheme, classes) for text in {one.label for one in decisions}}
        decisions = [one._replace(label=spelt[one.label]) for one in decisions]
        added = _new_classes(scheme, classes, decisions)
        stored, replaced = dict[int, str](), set[str]()
        for some in batched(decisions, _BATCH):
            for (pk, label, *_), earlier in _write(scheme, classes | added, some):
                stored[pk] = label
                replaced.add(earlier)
        emptied = replaced - scheme.counts().keys() if replaced - {""} else set()
        # New classes go last, so that the others keep their numbers on the review page.
        row.update(
            classes=[one for one in (*labeller.classes, *sorted(added)) if one not in emptied]
        )
        tasks.enqueue(row)
    return stored


def accept_sure(labeller: Labeller, seen: str | None, label: str = "") -> int:
    """Those of one class, or of all. `seen` is the `version` that its author was shown."""
    review = Review.of(labeller)
    if labeller.is_waiting:
        raise ConflictError("The suggestions are being made again. Look at the new ones first.")
    edits.check("The list of suggestions", seen, labeller.version)
    sure = review.shown("sure", label)
    return len(decide(labeller, [Decision(row.image, row.suggestion) for row in sure]))


def _spelt(text: str, scheme: Scheme, classes: set[str]) -> str:
    """A class is the same in any letter case."""
    if text in classes:
        return text
    if not text.strip():
        return ""
    name = scheme.spelling(text.strip())
    return next((one for one in classes if Image.folded(one) == Image.folded(name)), name)


def _new_classes(scheme: Scheme, classes: set[str], decisions: Sequence[Decision]) -> set[str]:
    new = {one.label: one.may_add_class for one in decisions if one.label not in classes}
    new.pop("", None)
    taken = scheme.counts() if new else {}
    for name, is_meant in new.items():
        if not is_meant:
            raise ConflictError(f"“{name}” is no longer a class. Reload the page.")
        if name in taken:  # As a class, it would label all those images at a stroke.
            raise InvalidRequestError(
                f"Other images have “{name}” already, and it is no class. Choose another name, "
                "or tick it under Classes and batch."
            )
    if len(classes) + len(new) > labellers.MAX_CLASSES:
        raise InvalidRequestError(f"There can be up to {labellers.MAX_CLASSES:,} classes.")
    return set(new)


def _write(
    scheme: Scheme, classes: set[str], decisions: Sequence[Decision]
) -> list[tuple[Decision, str]]:
    """Returns those whose images still exist, each with the label that it replaced."""
    images = scheme.collection.images.filter(pk__in=[one.image for one in decisions])
    paths, current = dict(images.values_list("pk", "path")), scheme.read(images, classes)
    done, by_label = [], defaultdict(list)
    for one in (one for one in decisions if one.image in paths):
        now = ", ".join(current.get(one.image, ()))
        if one.seen is not None and now not in (one.seen, one.label):
            change = f"been labelled “{now}”" if now else "lost its label"
            raise ConflictError(
                f"“{paths[one.image]}” has meanwhile {change}, so nothing was saved. "
                "Reload the page to see it."
            )
        by_label[one.label].append(one.image)
        done.append((one, now))
    for label, ids in by_label.items():
        scheme.write(Image.objects.filter(pk__in=ids), label, classes)
    return done
