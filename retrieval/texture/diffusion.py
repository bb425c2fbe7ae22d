"""Diffusion on a neighbour graph, which follows a surface through changes of scale and light.

This is manifold ranking (Zhou et al., "Ranking on data manifolds", 2003), with mutual links
counting most, as in Iscen et al., "Efficient diffusion on region manifolds", 2017.
"""

import cv2
import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import unit

# Chosen on the labelled sets, with benchmarks.steps.
NEIGHBOURS = 24
ALPHA = 0.96
"""The chance that the random walk takes another step."""
ONE_WAY_WEIGHT = 0.2
"""Of a link that is not mutual."""
RANK_DECAY = 0.6
SCALE_NEIGHBOUR, SCALE_SLACK, LENGTH_DECAY = 7, 1.05, 5
"""Local scaling: a link weakens exponentially once it is a little longer than the one to this
neighbour."""


def diffusion_similarity(vectors: Floats, sources: int = 1, alpha: float = ALPHA) -> Floats:
    """(N, sources), from 0 to 1: the Bhattacharyya coefficient between the diffusion from each of
    (N, D) unit vectors and that from each of the first `sources` of them."""
    profiles = unit(np.sqrt(diffusion(vectors, alpha)))
    return profiles @ profiles[:sources].T


def diffusion(vectors: Floats, alpha: float) -> Floats:
    """(N, N): how much of what spreads from each of two or more unit vectors reaches each other."""
    links = _links(vectors @ vectors.T)
    graph = ONE_WAY_WEIGHT * (links + links.T) / 2 + links * links.T
    scale = graph.sum(axis=1) ** -0.5
    system = np.eye(len(graph), dtype="f4") - alpha * scale * graph * scale[:, None]
    _, diffused = cv2.invert(system, flags=cv2.DECOMP_CHOLESKY)  # thrice as fast as NumPy's
    return np.asarray(diffused.clip(0), np.float32)


def _links(cosines: Floats) -> Floats:
    """Each row's weights to its nearest neighbours, falling with rank and with relative length."""
    distances = (1 - cosines).clip(0) + 1e-3
    np.fill_diagonal(distances, np.inf)
    count = min(NEIGHBOURS, len(distances) - 1)
    nearest = np.argpartition(distances, count - 1)[:, :count]
    order = np.take_along_axis(distances, nearest, axis=1).argsort()
    nearest = np.take_along_axis(nearest, order, axis=1)
    lengths = np.take_along_axis(distances, nearest, axis=1)
    # In a small collection the seventh neighbour is already of another class.
    reference = min(SCALE_NEIGHBOUR, max(1, len(distances) // 6))
    excess = (lengths / lengths[:, reference - 1, None] - SCALE_SLACK).clip(0)
    links = np.zeros_like(cosines)
    weights = np.exp(-LENGTH_DECAY * excess) / np.arange(1, count + 1) ** RANK_DECAY + 1e-6
    np.put_along_axis(links, nearest, weights, axis=1)
    return links
