"""Ranking unit vectors by cosine, and then the best of them along their neighbour graph."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from retrieval.index import Index
from retrieval.methods import likeness
from retrieval.methods.base import Ranking
from retrieval.texture.arrays import Floats
from retrieval.texture.diffusion import diffused_likeness
from retrieval.texture.whitening import COMPONENTS, unit

COPY = 0.97
"""Texture vectors with a cosine above this are taken for copies of one picture."""


@dataclass(frozen=True)
class Cosine(Ranking):
    def score(self, query: Floats, vectors: Floats) -> Floats:
        scores = vectors @ (query / 2)
        scores += 0.5
        return scores


@dataclass(frozen=True)
class Graph(Cosine):
    """Needs no stored graph: it links the query and its candidates afresh."""

    shortlist: ClassVar[int] = 500

    def is_unmatched(self, scores: Floats, index: Index) -> bool:
        return likeness.is_unmatched(2 * scores - 1, index.base)

    def rescore(self, query: Floats, vectors: Floats, scores: Floats) -> Floats:
        mixed = 0.85 * diffused_likeness(np.vstack([query, vectors]))[1:] + 0.15 * scores
        # The graph is poor at ordering what is very close. So the nearest image stays on top,
        # and copies, known by the texture part that every vector begins with, go above it.
        mixed[0] = mixed.max()
        mixed *= COPY * min(scores[0], 1) / mixed[0]
        copies = unit(vectors[:, : COMPONENTS + 1]) @ unit(query[: COMPONENTS + 1])
        return np.where(copies > COPY, np.minimum(copies, 1), mixed)
