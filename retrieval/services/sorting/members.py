"""Which of a collection's images are examples, and which are to be labelled."""

import hashlib
from collections import Counter
from collections.abc import Collection as Names
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.models import FeatureSet, Image, Labeller
from retrieval.services.catalogue.filters import Filters
from retrieval.services.sorting import schemes, vectors
from retrieval.services.sorting.schemes import Labels, Scheme
from retrieval.services.sorting.vectors import Vectors
from retrieval.sorting.classifier import SURE
from retrieval.sorting.embedding import Embedding
from retrieval.texture.arrays import Integers

ENOUGH_EXAMPLES = 3


@dataclass(frozen=True)
class Library:
    """The examples as the classifier takes them."""

    examples: Vectors
    names: list[str]
    classes: Integers
    """For each example, its place in `names`."""


@dataclass(frozen=True)
class Members:
    labels: Labels
    """What people have said."""
    classes: frozenset[str]
    batch: list[int]
    """The ids of the images to label."""
    sure: dict[int, str]
    """The suggestions that were sure."""

    @classmethod
    def under(cls, scheme: Scheme, classes: Names[str], folder: str = "") -> Self:
        ready = scheme.collection.images.filter(state=Image.State.READY)
        labels = scheme.read(ready, classes := frozenset(classes))
        inside = Filters(folder=folder).apply(ready, scheme.collection).values_list("pk", flat=True)
        sure = ready.filter(suggestion__confidence__gte=SURE).values_list("pk", "suggestion__label")
        return cls(labels, classes, sorted(pk for pk in inside if pk not in labels), dict(sure))

    @classmethod
    def of(cls, labeller: Labeller) -> Self:
        return cls.under(schemes.of(labeller), labeller.classes, labeller.folder)

    @cached_property
    def examples(self) -> dict[int, str]:
        """Accepted sure suggestions count only for a class that has too few others. They teach
        nothing, and being the most typical pictures would make all the rest look unfamiliar."""
        telling = Counter(name for pk, name in self._single.items() if self.sure.get(pk) != name)
        return {
            pk: name
            for pk, name in self._single.items()
            if self.sure.get(pk) != name or telling[name] < ENOUGH_EXAMPLES
        }

    @property
    def confirmed(self) -> list[int]:
        """The accepted images that are no examples. They still link the others in the graph."""
        return sorted(self._single.keys() - self.examples.keys())

    @cached_property
    def _single(self) -> dict[int, str]:
        """An image with the tags of two classes is an example of neither."""
        single = ((pk, names[0]) for pk, names in self.labels.items() if len(names) == 1)
        return {pk: name for pk, name in sorted(single) if name in self.classes}

    @cached_property
    def examples_digest(self) -> str:
        return digest(self.examples)

    @property
    def digest(self) -> str:
        return digest([self.examples_digest, self.batch])

    def label_of(self, pk: int) -> str:
        return ", ".join(self.labels.get(pk, ()))

    def check(self) -> None:
        if len(set(self.examples.values())) < 2:
            raise InvalidRequestError(
                "Labelling needs examples of two or more classes. Three of each are enough."
            )
        vectors.check_count(len(self.examples), "A library of examples")

    def library(self, feature_set: FeatureSet, embedding: Embedding) -> Library:
        found = vectors.read(feature_set, embedding, self.examples)
        own = [self.examples[pk] for pk in found.ids.tolist()]
        places = {name: place for place, name in enumerate(sorted(set(own)))}
        return Library(found, list(places), np.array([places[name] for name in own]))


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
