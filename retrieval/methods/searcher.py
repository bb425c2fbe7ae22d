"""A collection as one ranking sees it. The site, the evaluation and the library all search here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from retrieval.imaging import Picture
from retrieval.index import Block, Index
from retrieval.methods.base import Calibration, Method, Ranked, Ranking, Sample
from retrieval.methods.query import Query
from retrieval.texture.arrays import Floats

_SAMPLED_WINDOWS = 10_000


@dataclass(frozen=True)
class Searcher:
    ranking: Ranking
    calibration: Calibration
    index: Index
    windows: Index = field(default_factory=Index)

    @classmethod
    def of(cls, method: Method, pictures: Sequence[Picture], ranking: str | None = None) -> Self:
        """Describe, calibrate and index pictures in memory. Their ids are their positions."""
        hashes = [picture.sha256 for picture in pictures]
        features = method.describe(pictures)
        sample = calibration_sample(method, features, hashes, pictures.__getitem__)
        return cls.fitted(method.ranking(ranking), Block.of(features), sample)

    @classmethod
    def fitted(cls, ranking: Ranking, features: Block, sample: Sample) -> Self:
        return cls(ranking, ranking.space.fit(sample), Index()).over(features)

    def over(self, features: Block) -> Self:
        """The same ranking and calibration, over other images' features."""
        vectors = self.ranking.space.embed(features.vectors, self.calibration)
        return type(self)(self.ranking, self.calibration, Index(replace(features, vectors=vectors)))

    def embed(self, features: Floats) -> Floats:
        return self.ranking.space.embed(features[None], self.calibration)[0]

    def search(self, query: Query | Floats, count: int) -> Ranked:
        """The best matches for a query, or for one picture's (D,) features."""
        if not len(self.index):
            return Ranked(np.empty(0, np.int64), np.empty(0, np.float32), np.empty((0, 4), "i4"))
        query = query if isinstance(query, Query) else Query.of(query)
        embedded = self.ranking.embedded(query, self.calibration)
        return self.ranking.rank(embedded, self.index, self.windows, count)

    def search_among(self, query: Query, features: Block) -> Ranked:
        """Rank rows of features, windows or not, in place of the index."""
        rows = self.over(features).index
        whole, windows = (Index(), rows) if query.inside else (rows, Index())
        embedded = self.ranking.embedded(query, self.calibration)
        return self.ranking.rank(embedded, whole, windows, len(features))

    def count_among(self, query: Query) -> int:
        """How many images the query may find."""
        if query.among is None:
            return len(self.index)
        base, tail = self.index.base.ids, self.index.tail.ids
        parts = (base, base[self.index.outdated], tail)
        held, outdated, newer = (query.among.take(ids, mode="clip").sum() for ids in parts)
        return int(held - outdated + newer)

    def has_spans(self) -> bool:
        """Whether the physical size of any image is known."""
        return self.index.base.has_spans or self.index.tail.has_spans

    def windowed_side(self) -> float:
        """How large the images that have windows typically are, in pixels a side. 0 if none has."""
        rows = max(self.windows.base, self.windows.tail, key=len)
        ids, boxes = rows.ids[:_SAMPLED_WINDOWS], rows.places["box"][:_SAMPLED_WINDOWS]
        far = boxes[
            np.flatnonzero(np.diff(ids, append=-1))
        ]  # Each image's last window is at its far corner.
        sides = np.sqrt((far[:, :2] + far[:, 2:]).prod(axis=1))
        return float(np.median(sides)) if len(self.windows) else 0

    def match(self, query: Query, features: Block) -> Floats:
        """The score of every row, before any re-ranking."""
        embedded = self.ranking.embedded(query, self.calibration)
        return self.ranking.match(embedded, self.over(features).index.base)


def calibration_sample(
    method: Method, features: Floats, hashes: Sequence[str], load: Callable[[int], Picture]
) -> Sample:
    """What the method's spaces are fitted on, from images in memory."""
    rows = np.unique(hashes, return_index=True)[1][: method.sample_size]
    augmented = [method.describe_augmented(load(row)) for row in rows[: method.augmented_size]]
    return Sample(features[rows], np.array(augmented))
