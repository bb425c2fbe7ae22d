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
from retrieval.texture.arrays import Floats, Integers, Mask

Calibration = Mapping[str, Floats]
Augmentation = Callable[[Picture, np.random.Generator], Picture]
DISLIKE_EXPONENT = 4  # chosen with benchmarks.feedback


class Sample(NamedTuple):
    """What a collection is calibrated on."""

    features: Floats
    """(N, D), in order of the images' hashes."""
    augmented: Floats
    """(n, V, D): augmentations of the first n."""
    windows: Sample | None = None
    """The same for windows of its large images."""


class Ranked(NamedTuple):
    ids: Integers
    scores: Floats
    """From 0 to 1, falling with rank."""
    boxes: NDArray[np.int32]
    """(N, 4): where in each image the match lies."""
    unmatched: bool = False
    """Whether even the best results are not really like the query."""

    def subset(self, rows: Integers | Mask | slice) -> Ranked:
        return Ranked(self.ids[rows], self.scores[rows], self.boxes[rows], self.unmatched)


class WindowDescriptor(NamedTuple):
    """How a method describes parts of pictures. These features begin its whole-image ones."""

    length: int
    of_picture: Callable[[Picture], Floats]
    """Of a whole picture, at the method's own size."""
    of_window: Callable[[Picture], Floats]
    """Of a window at the scale at which it is given."""


@dataclass(frozen=True)
class Space:
    """How features become the vectors of an index. This one leaves them as they are."""

    name: str = "features"
    is_unit: ClassVar[bool] = False
    """Whether its vectors are made of unit vectors, which lets a large index quantise them."""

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
    matches_tiles: ClassVar[bool] = False
    """Whether `tile_pairs` can show how it compared two images."""

    @abstractmethod
    def score(self, query: Floats, vectors: Floats) -> Floats:
        """How well each of (N, D) vectors matches a (D,) query, from 0 to 1."""

    def rescore(self, query: Floats, vectors: Floats) -> Floats:
        return self.score(query, vectors)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        return query.mapped(partial(self.space.embed, calibration=calibration))

    def match(self, query: Query, block: Block) -> Floats:
        """How well each row matches an embedded query, from 0 to 1."""
        return _with_feedback(self.score, query, block.vectors)

    def match_quantised(self, query: Query, block: Block) -> Floats:
        """Nearly the same, from a block's quantised vectors."""
        return self.match(query, block)

    def rematch(self, query: Query, shortlist: Block, scores: Floats) -> Floats:
        return _with_feedback(self.rescore, query, shortlist.vectors)

    def colour_weight(self, wanted: float | None) -> float | None:
        """How much colour matters, given a person's wish. None if that cannot be chosen."""
        return None

    def tile_pairs(self, query: Floats, target: Floats) -> Integers:
        """(query tile, target tile), numbered row by row, closest pair first."""
        raise NotImplementedError

    def nearest(self, query: Query, index: Index, count: int) -> tuple[Block, Floats]:
        exact, approximate = partial(self.match, query), partial(self.match_quantised, query)
        return index.nearest(exact, count, query.filter, approximate)

    def rank(self, query: Query, index: Index, windows: Index, count: int) -> Ranked:
        rows, scores = self.candidates(query, index, windows, count)
        return self.reranked(query, rows, scores, count)

    def candidates(
        self, query: Query, index: Index, windows: Index, count: int
    ) -> tuple[Block, Floats]:
        """The best rows by `match`: `count` of them, or enough to fill the shortlist."""
        count = max(count, self.shortlist)
        found = [self.nearest(query.for_whole_images(), index, count)]
        if query.inside:
            found.append(self.nearest(query, windows, count))
        return merged(found, count)

    def reranked(self, query: Query, rows: Block, scores: Floats, count: int) -> Ranked:
        """The shortlist in its better order. The other rows follow, scaled to score below it."""
        if cut := min(self.shortlist, len(rows)):
            better = self.rematch(query, rows[:cut], scores[:cut])
            rest = scores[cut:] / max(scores[cut - 1], 1e-9) * better.min()
            scores = np.concatenate([better, rest])
        order = np.argsort(-scores, kind="stable")[:count]
        return Ranked(rows.ids, scores, rows.places["box"]).subset(order)


def _with_feedback(
    score: Callable[[Floats, Floats], Floats], query: Query, vectors: Floats
) -> Floats:
    """Similarity to the liked examples, lowered where a disliked one is nearer than all of them."""
    if not query.is_refined:
        return score(query.features[0], vectors)
    liked = np.array([score(one, vectors) for one in (query.features[0], *query.liked)])
    best = liked.max(axis=0) + 1e-9
    nearest = np.max([best, *(score(one, vectors) for one in query.disliked)], axis=0)
    return (best + liked.mean(axis=0)) / 2 * (best / nearest) ** DISLIKE_EXPONENT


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
    augmented_size = 0
    """How many of those are also described under each of the `augmentations`."""
    augmentations: tuple[Augmentation, ...] = ()
    window_descriptor: WindowDescriptor | None = None
    """With one, it can search inside large images and compare at one physical scale."""
    rescales_queries = False
    """Whether a crop, or a picture that matches poorly, gains from being tried at other scales."""
    best_for: tuple[str, ...] = ()
    """The `CONTENTS` of the new collections that get it in place of the default method."""

    @abstractmethod
    def describe(self, pictures: Sequence[Picture]) -> Floats:
        """The features of N pictures: (N, D)."""

    def describe_augmented(self, picture: Picture) -> Floats:
        """The features of a sampled picture's augmentations: (V, D). Its hash seeds them."""
        random = np.random.default_rng(picture.pixel_hash)
        return self.describe([change(picture.trimmed(), random) for change in self.augmentations])

    def unavailable_reason(self) -> str | None:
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
