"""Suggestions as people see them, and the labels that they give in answer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import NamedTuple, Self

from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import Image, Labeller
from retrieval.services.background import tasks
from retrieval.services.catalogue.filters import Filters
from retrieval.services.indexing import changes
from retrieval.services.sorting import labellers, schemes
from retrieval.services.sorting.members import Members
from retrieval.sorting.classifier import SURE, UNFAMILIAR

STATUSES = {
    "unfamiliar": "Unfamiliar",
    "doubtful": "Doubtful",
    "sure": "Sure",
    "decided": "Decided",
}
_BATCH = 500


class Row(NamedTuple):
    image: int
    path: str
    suggestion: str
    runner_up: str
    confidence: float
    novelty: float
    nearest: list[int]
    given: str
    """A person's label, if it has one by now."""

    @property
    def label(self) -> str:
        return self.given or self.suggestion

    @property
    def unfamiliar(self) -> bool:
        return self.novelty > UNFAMILIAR

    @property
    def status(self) -> str:
        if self.given:
            return "decided"
        if self.unfamiliar:
            return "unfamiliar"
        return "sure" if self.confidence >= SURE else "doubtful"


class Decision(NamedTuple):
    image: int
    label: str
    """Empty to take a label back."""
    seen: str | None = ""
    """The person's label that its author believes the image to have. None to replace any."""


class Tally(NamedTuple):
    label: str
    examples: int
    """With those that were decided."""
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
        """The most doubtful first. Doubt is of the class, or of there being one."""
        collection = self.labeller.collection
        images = collection.images.filter(state=Image.State.READY, suggestion__isnull=False)
        names = ("label", "runner_up", "confidence", "novelty", "nearest")
        inside = Filters(folder=self.labeller.folder).apply(images, collection)
        found = inside.values_list("pk", "path", *(f"suggestion__{name}" for name in names))
        rows = (Row._make((*row, self.members.label_of(row[0]))) for row in found)
        return sorted(rows, key=_certainty)

    def shown(self, status: str = "", label: str = "") -> list[Row]:
        """Those of a status, or by default all that are undecided."""
        rows = (row for row in self.rows if (row.status == status if status else not row.given))
        return [row for row in rows if not label or row.label == label]

    def tallies(self) -> list[Tally]:
        examples = Counter(self.members.examples.values())
        counts = Counter((row.label, row.status) for row in self.rows)
        names = sorted({*examples, *(label for label, _ in counts)}, key=str.casefold)
        return [
            Tally(name, examples[name], **{status: counts[name, status] for status in STATUSES})
            for name in names
        ]

    def labels_table(self) -> Iterator[Sequence[object]]:
        yield "image", "label", "status", "suggestion", "confidence", "novelty"
        for row in sorted(self.rows, key=lambda row: row.path):
            figures = round(row.confidence, 4), round(row.novelty, 4)
            yield row.path, row.label, row.status, row.suggestion, *figures

    def counts_table(self) -> Iterator[Sequence[object]]:
        yield "label", "total", "decided", "sure", "doubtful", "unfamiliar"
        for one in self.tallies():
            yield one.label, one.total, one.decided, one.sure, one.doubtful, one.unfamiliar


def decide(labeller: Labeller, decisions: Sequence[Decision]) -> dict[int, str]:
    """Store people's labels, which join the examples. Returns them as they are now spelt.

    If an image has meanwhile been given another label, nothing is stored.
    """
    with changes.lock_collection(labeller.collection_id) as collection:
        labeller = Labeller.objects.get(pk=labeller.pk)
        scheme, classes = schemes.of(labeller), set(labeller.classes)
        spelt = _spellings(scheme, classes, {decision.label for decision in decisions})
        stored = {}
        for some in batched(decisions, _BATCH):
            images = collection.images.filter(pk__in=[decision.image for decision in some])
            paths, current = dict(images.values_list("pk", "path")), scheme.read(images, classes)
            by_label = defaultdict(list)
            for pk, label, seen in (decision for decision in some if decision.image in paths):
                now = ", ".join(current.get(pk, ()))
                if seen is not None and now not in (seen, spelt[label]):
                    raise ConflictError(_has_changed(paths[pk], now))
                by_label[spelt[label]].append(pk)
                stored[pk] = spelt[label]
            for label, ids in by_label.items():
                scheme.write(Image.objects.filter(pk__in=ids), label, classes)
        classes |= set(stored.values()) - {""}
        if len(classes) > labellers.MAX_CLASSES:
            raise InvalidRequestError(f"There can be up to {labellers.MAX_CLASSES:,} classes.")
        row = Labeller.objects.filter(pk=labeller.pk)
        row.update(classes=sorted(classes))
        tasks.enqueue(row)
    return stored


def _spellings(scheme: schemes.Scheme, classes: set[str], typed: set[str]) -> dict[str, str]:
    """A class is the same in any letter case."""
    known, spelt = {Image.folded(name): name for name in classes}, {}
    for text in typed:
        name = text if text in classes else text.strip() and scheme.spelling(text.strip())
        spelt[text] = name if name in classes else known.get(Image.folded(name), name)
    return spelt


def _has_changed(path: str, label: str) -> str:
    now = f"has meanwhile been labelled “{label}”" if label else "has meanwhile lost its label"
    return f"“{path}” {now}, so nothing was saved. Reload the page to see it."


def _certainty(row: Row) -> tuple[bool, float, int]:
    return row.status == "sure", min(row.confidence, 1 - row.novelty * row.unfamiliar), row.image
