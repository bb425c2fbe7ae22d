"""Relevance feedback: learning what is wanted from a few examples for and against."""

import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.diffusion import diffusion_similarity
from retrieval.texture.whitening import SAME_VECTOR_COSINE

# Chosen with benchmarks.feedback.
ALPHA = 0.9
GRAPH_SHARE = 0.8
RIDGE = 0.1
RBF_GAMMA = 2


def relevance(liked: Floats, disliked: Floats, candidates: Floats) -> Floats:
    """From 0 to 1 for each candidate. All are rows of unit vectors.

    This is kernel ridge regression on the marks, plus the mean similarity to the liked examples.
    The kernel is mostly diffusion along the neighbour graph, and partly a Gaussian.
    """
    marked = np.vstack([liked, disliked])
    # A marked result is also a candidate, and must be one node of the graph, not two.
    is_same = candidates @ marked.T > SAME_VECTOR_COSINE
    is_unmarked = ~is_same.any(axis=1)
    nodes = np.vstack([marked, candidates[is_unmarked]])
    kernel = GRAPH_SHARE * diffusion_similarity(nodes, len(marked), ALPHA)
    kernel += (1 - GRAPH_SHARE) * np.exp(RBF_GAMMA * (nodes @ marked.T - 1))
    wanted = np.arange(len(marked)) < len(liked)
    weights = np.linalg.solve(kernel[: len(marked)] + RIDGE * np.eye(len(marked)), wanted)
    scores = (kernel @ weights + kernel[:, wanted].mean(axis=1)) / 2
    node_of = np.where(is_unmarked, len(marked) + is_unmarked.cumsum() - 1, is_same.argmax(axis=1))
    return (scores[node_of].clip(0) / max(scores.max(), 1)).astype(np.float32)
