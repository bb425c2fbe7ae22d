"""Learning what is wanted from a few examples for and against."""

import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.diffusion import diffused_likeness

REACH = 0.9
GRAPH_SHARE = 0.8
RIDGE = 0.1


def relevance(liked: Floats, disliked: Floats, candidates: Floats) -> Floats:
    """From 0 to 1 for each candidate. All are rows of unit vectors.

    This is kernel ridge regression on the marks, plus the mean likeness to the liked examples.
    The kernel is mostly likeness along the neighbour graph, and partly plain closeness.
    """
    marked = np.vstack([liked, disliked])
    # A marked result is also a candidate, and must be one node of the graph, not two.
    twins = candidates @ marked.T > 0.9999
    fresh = ~twins.any(axis=1)
    nodes = np.vstack([marked, candidates[fresh]])
    kernel = GRAPH_SHARE * diffused_likeness(nodes, len(marked), REACH)
    kernel += (1 - GRAPH_SHARE) * np.exp(2 * (nodes @ marked.T - 1))
    wanted = np.arange(len(marked)) < len(liked)
    weights = np.linalg.solve(kernel[: len(marked)] + RIDGE * np.eye(len(marked)), wanted)
    scores = (kernel @ weights + kernel[:, wanted].mean(axis=1)) / 2
    node_of = np.where(fresh, len(marked) + fresh.cumsum() - 1, twins.argmax(axis=1))
    return (scores[node_of].clip(0) / max(scores.max(), 1)).astype(np.float32)
