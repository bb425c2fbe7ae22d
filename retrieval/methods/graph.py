"""Ranking unit vectors by cosine, and then the best of them along their neighbour graph."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from retrieval.index import Block, Index
from retrieval.methods import likeness
from retrieval.methods.base import Calibration, Candidates, Ranking
from retrieval.methods.query import Query
from retrieval.texture.arrays import Floats
from retrieval.texture.diffusion import diffused_likeness
from retrieval.texture.feedback import relevance
from retrieval.texture.whitening import COMPONENTS, unit

COPY = 0.97
"""Texture vectors with a cosine above this are taken for copies of one picture."""
_TEXTURE = np.s_[..., : 2 * (COMPONENTS + 1)]


@dataclass(frozen=True)
class Cosine(Ranking):
    def weights(self, query: Query, calibration: Calibration) -> Floats:
        """How much each axis of the embedded query counts, such that vectors keep unit length."""
        return np.ones(query.looks.shape[1], np.float32)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        query = super().embedded(query, calibration)
        return replace(query, weights=self.weights(query, calibration))

    def score(self, query: Floats, vectors: Floats) -> Floats:
        scores = vectors @ (query.T / 2)
        scores += 0.5
        return scores

    def match(self, query: Query, block: Block) -> Floats:
        return self._by_look(query, block).max(axis=0)

    def match_roughly(self, query: Query, block: Block) -> Floats:
        assert block.coarse
        return block.coarse.dots(_probes(query), len(block), query.scale_fit(block))

    def _by_look(self, query: Query, block: Block) -> Floats:
        scores = self.score(_probes(query), block.vectors).T
        fit = query.scale_fit(block)
        return scores if fit is None else scores * fit


@dataclass(frozen=True)
class Graph(Cosine):
    """Needs no stored graph: it links the query and its candidates afresh."""

    shortlist: ClassVar[int] = 500

    def candidates(self, query: Query, index: Index, windows: Index, count: int) -> Candidates:
        found = super().candidates(query, index, windows, count)
        # Whole images are no yardstick for windows, nor single ones for a blend of examples.
        if query.is_textural or query.is_refined or not len(found.rows):
            return found
        usual = likeness.usual(index.base, query.weights)
        unmatched = usual.rules_out(2 * found.scores - 1)
        if query.second_looks and 2 * found.scores[0] - 1 < usual.doubtful:
            looks = query.second_looks()
            best = self.score(looks * query.weights, found.rows.vectors).max(axis=0)
            if best.max() > found.scores[0]:
                better = replace(query, looks=looks[[best.argmax()]])
                found = super().candidates(better, index, windows, count)
                unmatched = unmatched and usual.rules_out(2 * found.scores - 1)
        return found._replace(unmatched=unmatched)

    def rematch(self, query: Query, shortlist: Block, scores: Floats) -> Floats:
        best_looks = self._by_look(query, shortlist).argmax(axis=0)
        fit = query.scale_fit(shortlist)
        scale = np.sqrt(query.weights)
        vectors, query = shortlist.vectors * scale, query.mapped(lambda rows: rows * scale)
        look = query.looks[best_looks[0]]
        if query.is_refined:
            better = relevance(np.vstack([look, query.liked]), query.disliked, vectors)
        else:
            better = _diffused(look, query.looks[0], vectors, scores)
        return better if fit is None else better * fit[best_looks, np.arange(len(better))]


def _probes(query: Query) -> Floats:
    """(L, D): each look, moved toward the liked examples and away from the disliked ones."""
    probes = (query.looks + query.liked.sum(axis=0)) / (1 + len(query.liked))
    if len(query.disliked):
        probes = (probes - 0.3 * query.disliked.mean(axis=0)) / 1.3
    return probes * query.weights


def _diffused(look: Floats, whole: Floats, vectors: Floats, scores: Floats) -> Floats:
    mixed = 0.85 * diffused_likeness(np.vstack([look, vectors]))[1:, 0] + 0.15 * scores
    # The graph is poor at ordering what is very close. So the nearest image stays on top,
    # and copies, known by the texture part that every vector begins with, go above it.
    mixed[0] = mixed.max()
    mixed *= COPY * min(scores[0], 1) / mixed[0]
    copies = unit(vectors[_TEXTURE]) @ unit(whole[_TEXTURE])
    return np.where(copies > COPY, np.minimum(copies, 1), mixed)
