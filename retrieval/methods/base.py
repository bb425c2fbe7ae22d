"""What a search method is: a way to describe pictures, and ways to rank them against a query."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Picture
from retrieval.index import Index
from retrieval.texture.arrays import Floats, Integers


@dataclass(frozen=True)
class Ranking(ABC):
    """One way to order a collection by a method's features."""

    name: str
    title: str

    @abstractmethod
    def score(self, query: Floats, vectors: Floats) -> Floats:
        """How well each of (N, D) vectors matches a (D,) query. Higher is better."""

    def rank(self, query: Floats, index: Index, count: int) -> tuple[Integers, Floats]:
        """The ids of the best `count` matches, and their scores, which fall with rank."""
        rows, scores = index.nearest(partial(self.score, query), count)
        return rows.ids, scores


class Method(ABC):
    name: str
    title: str
    summary: str
    recipe: str
    """The version and parameters of the features. Changing it has them extracted again."""
    rankings: tuple[Ranking, ...]
    """The first is the default."""

    @abstractmethod
    def describe(self, pictures: Sequence[Picture]) -> Floats:
        """The features of N pictures: (N, D)."""

    def ranking(self, name: str | None = None) -> Ranking:
        for ranking in self.rankings:
            if not name or ranking.name == name:
                return ranking
        choices = ", ".join(ranking.name for ranking in self.rankings)
        raise InvalidRequestError(f"{self.name} has no ranking “{name}”. Choose {choices}.")
