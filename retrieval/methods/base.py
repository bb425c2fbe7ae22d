"""What a search method is: a way to describe pictures, and ways to rank them against a query."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Picture
from retrieval.index import Block, Index
from retrieval.index.scan import merged
from retrieval.methods.query import Query
from retrieval.texture.arrays import Floats, Integers

Calibration = Mapping[str, Floats]
View = Callable[[Picture, np.random.Generator], Picture]


class Sample(NamedTuple):
    """What a collection is calibrated on."""

    features: Floats
    """(N, D), in order of the images' hashes."""
    views: Floats
    """(n, V, D): other looks at the first n."""
    windows: "Sample | None" = None
    """The same for windows of its large images."""


class Ranked(NamedTuple):
    ids: Integers
    scores: Floats
    """From 0 to 1, falling with rank."""
    boxes: NDArray[np.int32]
    """(N, 4): where in each image the match lies."""
    unmatched: bool = False
    """Whether even the best results are not really like the query."""


class Candidates(NamedTuple):
    query: Query
    rows: Block
    scores: Floats
    unmatched: bool = False


@dataclass(frozen=True)
class Space:
    """How features become the vectors of an index. This one leaves them as they are."""

    name: str = "features"
    is_unit: ClassVar[bool] = False
    """Whether its vectors are made of unit vectors, which lets a large index code them."""

    def fit(self, sample: Sample) -> Calibration:
        return {}

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        return features


@dataclass(frozen=True)
class Ranking(ABC):
    """One way to order a collection by a method's features."""

    name: str
    title: str
    space: Space = Space()
    shortlist: ClassVar[int] = 0
    """How many of the best by `score` are put in a better order by `rescore`."""

    @abstractmethod
    def score(self, query: Floats, vectors: Floats) -> Floats:
        """How well each of (N, D) vectors matches a (D,) query, from 0 to 1."""

    def rescore(self, query: Floats, vectors: Floats) -> Floats:
        return self.score(query, vectors)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        return query.mapped(partial(self.space.embed, calibration=calibration))

    def match(self, query: Query, block: Block) -> Floats:
        """How well each row matches an embedded query, from 0 to 1."""
        return _judged(self.score, query, block.vectors)

    def match_roughly(self, query: Query, block: Block) -> Floats:
        """Nearly the same, from a block's codes."""
        return self.match(query, block)

    def rematch(self, query: Query, shortlist: Block, scores: Floats) -> Floats:
        return _judged(self.rescore, query, shortlist.vectors)

    def nearest(self, query: Query, index: Index, count: int) -> tuple[Block, Floats]:
        exactly, roughly = partial(self.match, query), partial(self.match_roughly, query)
        return index.nearest(exactly, count, query.filter, roughly)

    def candidates(self, query: Query, index: Index, windows: Index, count: int) -> Candidates:
        searched = [(index, query.for_whole_images()), (windows, query)][: 1 + query.inside]
        found = [self.nearest(asked, rows, count) for rows, asked in searched]
        return Candidates(query, *merged(found, count))

    def rank(self, query: Query, index: Index, windows: Index, count: int) -> Ranked:
        wanted = max(count, self.shortlist)
        query, rows, scores, unmatched = self.candidates(query, index, windows, wanted)
        if cut := min(self.shortlist, len(rows)):
            better = self.rematch(query, rows[:cut], scores[:cut])
            rest = scores[cut:] / max(scores[cut - 1], 1e-9) * better.min()
            scores = np.concatenate([better, rest])
        order = np.argsort(-scores, kind="stable")[:count]
        return Ranked(rows.ids[order], scores[order], rows.places["box"][order], unmatched)


def _judged(score: Callable[[Floats, Floats], Floats], query: Query, vectors: Floats) -> Floats:
    """Likeness to the liked examples, lowered where a disliked one is nearer than all of them."""
    if not query.is_refined:
        return score(query.looks[0], vectors)
    liked = np.array([score(one, vectors) for one in (query.looks[0], *query.liked)])
    best = liked.max(axis=0) + 1e-9
    rival = np.max([best, *(score(one, vectors) for one in query.disliked)], axis=0)
    return (best + liked.mean(axis=0)) / 2 * (best / rival) ** 4


class Method(ABC):
    name: str
    title: str
    summary: str
    recipe: str
    """The version and parameters of the features. Changing it has them extracted again."""
    rankings: tuple[Ranking, ...]
    """The first is the default."""
    colourless: str
    """The ranking that ignores colour."""
    sample_size = 0
    """How many of a collection's images, those with the lowest hashes, calibrate the spaces."""
    viewed_size = 0
    """How many of those are also described through each of the `views`."""
    views: tuple[View, ...] = ()

    @abstractmethod
    def describe(self, pictures: Sequence[Picture]) -> Floats:
        """The features of N pictures: (N, D)."""

    def describe_views(self, picture: Picture) -> Floats:
        """The features of a sampled picture's views: (V, D). Its hash seeds them."""
        random = np.random.default_rng(picture.lot)
        return self.describe([view(picture.trimmed(), random) for view in self.views])

    def obstacle(self) -> str | None:
        """What must be installed before the method can run, as a sentence."""
        return None

    @property
    def spaces(self) -> list[Space]:
        return list(dict.fromkeys(ranking.space for ranking in self.rankings))

    def ranking(self, name: str | None = None) -> Ranking:
        for ranking in self.rankings:
            if not name or ranking.name == name:
                return ranking
        choices = ", ".join(ranking.name for ranking in self.rankings)
        raise InvalidRequestError(f"{self.name} has no ranking “{name}”. Choose {choices}.")
