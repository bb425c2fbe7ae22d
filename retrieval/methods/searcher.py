"""A collection as one ranking sees it. The site, the evaluation and the library all search here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.imaging import Picture
from retrieval.index import Block, Index
from retrieval.methods.base import Calibration, Method, Ranked, Ranking, Sample
from retrieval.texture.arrays import Floats


@dataclass(frozen=True)
class Searcher:
    ranking: Ranking
    calibration: Calibration
    index: Index

    @classmethod
    def of(cls, method: Method, pictures: Sequence[Picture], ranking: str | None = None) -> Self:
        """Describe, calibrate and index pictures in memory. Their ids are their positions."""
        hashes = [picture.sha256 for picture in pictures]
        features = method.describe(pictures)
        sample = draw_sample(method, features, hashes, pictures.__getitem__)
        return cls.fitted(method.ranking(ranking), Block.of(features), sample)

    @classmethod
    def fitted(cls, ranking: Ranking, features: Block, sample: Sample) -> Self:
        calibration = ranking.space.fit(sample)
        vectors = ranking.space.embed(features.vectors, calibration)
        return cls(ranking, calibration, Index(Block(features.ids, features.groups, vectors)))

    def embed(self, features: Floats) -> Floats:
        return self.ranking.space.embed(features[None], self.calibration)[0]

    def search(self, features: Floats, count: int) -> Ranked:
        """The best matches for one picture's (D,) features."""
        if not len(self.index):
            return Ranked(np.empty(0, np.int64), np.empty(0, np.float32))
        return self.ranking.rank(self.embed(features), self.index, count)


def draw_sample(
    method: Method, features: Floats, hashes: Sequence[str], load: Callable[[int], Picture]
) -> Sample:
    """What the method's spaces are fitted on, from images in memory."""
    rows = np.unique(hashes, return_index=True)[1][: method.sample_size]
    views = [method.describe_views(load(row), hashes[row]) for row in rows[: method.viewed_size]]
    return Sample(features[rows], np.array(views))
