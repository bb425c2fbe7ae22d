"""What a search method is: a way to describe pictures, and ways to rank them against a query."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Picture
from retrieval.index import Index
from retrieval.texture.arrays import Floats, Integers

Calibration = Mapping[str, Floats]


@dataclass(frozen=True)
class Space:
    """How features become the vectors of an index. This one leaves them as they are."""

    name: str = "features"

    def fit(self, sample: Floats) -> Calibration:
        """Learn from (N, V, D) features: N of a collection's images, each with V - 1 views."""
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

    def rescore(self, query: Floats, vectors: Floats, scores: Floats) -> Floats:
        return scores

    def rank(self, query: Floats, index: Index, count: int) -> tuple[Integers, Floats]:
        """The ids of the best `count` matches, and their scores, which fall with rank."""
        rows, scores = index.nearest(partial(self.score, query), max(count, self.shortlist))
        if cut := min(self.shortlist, len(rows)):
            better = self.rescore(query, rows.vectors[:cut], scores[:cut])
            rest = scores[cut:] / max(scores[cut - 1], 1e-9) * better.min()
            scores = np.concatenate([better, rest])
        order = np.argsort(-scores, kind="stable")[:count]
        return rows.ids[order], scores[order]


class Method(ABC):
    name: str
    title: str
    summary: str
    recipe: str
    """The version and parameters of the features. Changing it has them extracted again."""
    rankings: tuple[Ranking, ...]
    """The first is the default."""
    sample_size = 0
    """How many of a collection's images, those with the lowest hashes, calibrate the spaces."""
    view_count = 0

    @abstractmethod
    def describe(self, pictures: Sequence[Picture]) -> Floats:
        """The features of N pictures: (N, D)."""

    def view(self, picture: Picture, random: np.random.Generator) -> Picture:
        """Another look at a picture, which calibration should learn to treat as the same."""
        return picture

    def describe_views(self, picture: Picture, sha256: str) -> Floats:
        """The features of a sampled picture's views, one after another. Its hash seeds them."""
        random = np.random.default_rng(int(sha256, 16))
        return self.describe([self.view(picture, random) for _ in range(self.view_count)]).ravel()

    @property
    def spaces(self) -> list[Space]:
        return list(dict.fromkeys(ranking.space for ranking in self.rankings))

    def ranking(self, name: str | None = None) -> Ranking:
        for ranking in self.rankings:
            if not name or ranking.name == name:
                return ranking
        choices = ", ".join(ranking.name for ranking in self.rankings)
        raise InvalidRequestError(f"{self.name} has no ranking “{name}”. Choose {choices}.")
