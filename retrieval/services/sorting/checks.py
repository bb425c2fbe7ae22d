"""How well labelling works on a collection's own examples, found by leaving some out."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import LabelCheck, Labeller
from retrieval.services.background import tasks
from retrieval.services.sorting import vectors
from retrieval.services.sorting.members import Members
from retrieval.sorting import classifier
from retrieval.sorting.neighbours import spread

MIN_SUSPICION = 0.5


class Verdict(NamedTuple):
    image: int
    given: str
    suggestion: str
    confidence: float
    is_sure: bool
    nearest: list[int]

    @property
    def is_right(self) -> bool:
        return self.given == self.suggestion


@dataclass(frozen=True)
class Outcome:
    verdicts: list[Verdict]

    @classmethod
    def of(cls, check: LabelCheck) -> Self:
        """Empty unless the check is ready."""
        is_ready = check.state == LabelCheck.State.READY
        return cls([Verdict(*row) for row in check.verdicts] if is_ready else [])

    @property
    def right(self) -> int:
        return sum(one.is_right for one in self.verdicts)

    @property
    def sure(self) -> Self:
        return type(self)([one for one in self.verdicts if one.is_sure])

    @property
    def confusion(self) -> dict[str, Counter[str]]:
        """By class, how often each was suggested for its examples."""
        names = {name for one in self.verdicts for name in (one.given, one.suggestion)}
        rows = {name: Counter[str]() for name in sorted(names, key=str.casefold)}
        for one in self.verdicts:
            rows[one.given][one.suggestion] += 1
        return rows

    @property
    def mistakes(self) -> Counter[str]:
        """By class, how many wrong suggestions it had a part in."""
        wrong = (one for one in self.verdicts if not one.is_right)
        return Counter(name for one in wrong for name in (one.given, one.suggestion))

    @property
    def suspects(self) -> list[Verdict]:
        """The examples that look mislabelled, the clearest first."""
        wrong = (v for v in self.verdicts if not v.is_right and v.confidence >= MIN_SUSPICION)
        return sorted(wrong, key=lambda one: -one.confidence)


def up_to_date(labeller: Labeller, members: Members) -> LabelCheck:
    """The labeller's check. It is started if there is none of the present examples."""
    check, is_new = LabelCheck.objects.get_or_create(labeller=labeller)
    if is_new or (not check.is_waiting and check.examples_digest != members.examples_digest):
        tasks.enqueue(LabelCheck.objects.filter(pk=check.pk))
        check.refresh_from_db()
    return check


def startable(checks: QuerySet[LabelCheck]) -> QuerySet[LabelCheck]:
    return vectors.after_indexing(checks, "labeller__collection")


def run(check: LabelCheck, progress: tasks.Progress) -> None:
    row, members = LabelCheck.objects.filter(pk=check.pk), Members.of(check.labeller)
    row.update(examples_digest=members.examples_digest)
    members.check()
    sizes = Counter(members.examples.values())
    if sum(size > 1 for size in sizes.values()) < 2:
        raise InvalidRequestError("The check needs two classes with two or more examples each.")
    feature_set = vectors.indexed_set(check.labeller.collection)
    embedding = vectors.stored_embedding(feature_set)
    library = members.library(feature_set, embedding)
    ids, originals, examples = library.examples
    others = [*members.batch, *members.confirmed]
    some = [others[place] for place in spread(len(others), classifier.MAX_BATCH)]
    context = vectors.read(feature_set, embedding, some).vectors.reshape(-1, examples.shape[1])
    found = classifier.cross_validate(examples, library.classes, originals, context, progress)
    given = [members.examples[pk] for pk in ids.tolist()]
    suggested = [library.names[label] for label in found.labels]
    figures = found.confidence.tolist(), found.sure.tolist(), ids[found.nearest].tolist()
    verdicts = map(Verdict, ids.tolist(), given, suggested, *figures, strict=True)
    # Without its only example a class cannot be suggested, which says nothing of the example.
    row.update(verdicts=[verdict for verdict in verdicts if sizes[verdict.given] > 1])
