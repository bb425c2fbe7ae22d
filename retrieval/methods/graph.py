"""Ranking unit vectors by cosine, and then the best by diffusion on their neighbour graph."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from retrieval.index import Block, Index
from retrieval.methods import novelty
from retrieval.methods.base import Calibration, Ranked, Ranking
from retrieval.methods.query import Query
from retrieval.texture.arrays import Floats
from retrieval.texture.diffusion import diffusion_similarity
from retrieval.texture.feedback import relevance
from retrieval.texture.whitening import COMPONENTS, unit

GRAPH_WEIGHT = 0.85
"""Of diffusion against the plain cosine. Chosen with benchmarks.steps."""
COPY_COSINE = 0.97
"""Texture vectors above this are taken for copies of one picture. Chosen with benchmarks.steps."""
DISLIKE_WEIGHT = 0.3
"""Rocchio's weight of the disliked examples. Chosen with benchmarks.feedback."""
_TEXTURE_AXES = np.s_[..., : 2 * (COMPONENTS + 1)]


@dataclass(frozen=True)
class Cosine(Ranking):
    def weights(self, query: Query, calibration: Calibration) -> Floats:
        """How much each axis of the embedded query counts, such that vectors keep unit length."""
        return np.ones(query.features.shape[1], np.float32)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        query = super().embedded(query, calibration)
        return replace(query, weights=self.weights(query, calibration))

    def score(self, query: Floats, vectors: Floats) -> Floats:
        scores = vectors @ (query.T / 2)
        scores += 0.5
        return scores

    def match(self, query: Query, block: Block) -> Floats:
        return self._match_each_scale(query, block).max(axis=0)

    def match_quantised(self, query: Query, block: Block) -> Floats:
        assert block.quantised
        return block.quantised.dots(_rocchio(query), len(block), query.scale_agreement(block))

    def _match_each_scale(self, query: Query, block: Block) -> Floats:
        scores = self.score(_rocchio(query), block.vectors).T
        agreement = query.scale_agreement(block)
        return scores if agreement is None else scores * agreement


@dataclass(frozen=True)
class Graph(Cosine):
    """Needs no stored graph: it links the query and its candidates afresh."""

    shortlist: ClassVar[int] = 500

    def rank(self, query: Query, index: Index, windows: Index, count: int) -> Ranked:
        rows, scores = self.candidates(query, index, windows, count)
        # The statistics are of single whole images, so they say nothing of other queries.
        if query.is_local or query.is_refined or not len(rows):
            return self.reranked(query, rows, scores, count)
        typical = novelty.neighbour_statistics(index.base, query.weights)
        unmatched = typical.is_novel(_cosines(scores))
        if _cosines(scores[0]) < typical.poor_match and (
            better := self._best_augmentation(query, rows, scores[0])
        ):
            query = better
            rows, scores = self.candidates(query, index, windows, count)
            unmatched = unmatched and typical.is_novel(_cosines(scores))
        return self.reranked(query, rows, scores, count)._replace(unmatched=unmatched)

    def rematch(self, query: Query, shortlist: Block, scores: Floats) -> Floats:
        best_scales = self._match_each_scale(query, shortlist).argmax(axis=0)
        agreement = query.scale_agreement(shortlist)
        gains = np.sqrt(query.weights)
        vectors, query = shortlist.vectors * gains, query.mapped(lambda rows: rows * gains)
        source = query.features[best_scales[0]]
        if query.is_refined:
            better = relevance(np.vstack([source, query.liked]), query.disliked, vectors)
        else:
            better = _copies_first(query.features[0], vectors, _diffused(source, vectors, scores))
        if agreement is None:
            return better
        return better * agreement[best_scales, np.arange(len(better))]

    def _best_augmentation(self, query: Query, rows: Block, best_score: float) -> Query | None:
        """The query as the augmentation that matches best, if any beats the query itself."""
        if query.augment is None:
            return None
        augmented = query.augment()
        scores = self.score(augmented * query.weights, rows.vectors).max(axis=0)
        if scores.max() <= best_score:
            return None
        return replace(query, features=augmented[[scores.argmax()]])


def _cosines(scores: Floats) -> Floats:
    return 2 * scores - 1


def _rocchio(query: Query) -> Floats:
    """(L, D): moved toward the liked examples and away from the others (Rocchio, 1971)."""
    moved = (query.features + query.liked.sum(axis=0)) / (1 + len(query.liked))
    if len(query.disliked):
        moved = (moved - DISLIKE_WEIGHT * query.disliked.mean(axis=0)) / (1 + DISLIKE_WEIGHT)
    return moved * query.weights


def _diffused(source: Floats, vectors: Floats, scores: Floats) -> Floats:
    """Scores along the graph, all below those of copies. `scores` are in falling order."""
    along_graph = diffusion_similarity(np.vstack([source, vectors]))[1:, 0]
    mixed = GRAPH_WEIGHT * along_graph + (1 - GRAPH_WEIGHT) * scores
    mixed[0] = mixed.max()  # Diffusion orders very close images poorly, so the nearest stays first.
    return mixed * (COPY_COSINE * min(scores[0], 1) / mixed[0])


def _copies_first(query: Floats, vectors: Floats, scores: Floats) -> Floats:
    cosines = unit(vectors[_TEXTURE_AXES]) @ unit(query[_TEXTURE_AXES])
    return np.where(cosines > COPY_COSINE, np.minimum(cosines, 1), scores)
