"""Likeness along a neighbour graph, which follows a surface through changes of scale and light."""

import cv2
import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import unit

LINKS = 24
CLOSE = 7
"""A link weakens quickly once it is longer than the link to this nearest neighbour."""
ONE_WAY = 0.2
REACH = 0.96


def diffused_likeness(vectors: Floats, sources: int = 1, reach: float = REACH) -> Floats:
    """(N, sources): how alike the graph looks from each of (N, D) unit vectors and from each of
    the first `sources` of them, from 0 to 1."""
    links = _links(vectors @ vectors.T)
    graph = ONE_WAY * (links + links.T) / 2 + links * links.T
    scale = graph.sum(axis=1) ** -0.5
    system = np.eye(len(graph), dtype="f4") - reach * scale * graph * scale[:, None]
    _, spread = cv2.invert(system, flags=cv2.DECOMP_CHOLESKY)  # thrice as fast as NumPy's
    profiles = unit(np.sqrt(spread.clip(0)))
    return profiles @ profiles[:sources].T


def _links(cosines: Floats) -> Floats:
    """Each row's weights to its nearest neighbours, falling with rank and with relative length."""
    distances = (1 - cosines).clip(0) + 1e-3
    np.fill_diagonal(distances, np.inf)
    count = min(LINKS, len(distances) - 1)
    nearest = np.argpartition(distances, count - 1)[:, :count]
    order = np.take_along_axis(distances, nearest, axis=1).argsort()
    nearest = np.take_along_axis(nearest, order, axis=1)
    lengths = np.take_along_axis(distances, nearest, axis=1)
    # In a small collection the seventh neighbour is already another kind of thing.
    close = min(CLOSE, max(1, len(distances) // 6))
    excess = (lengths / lengths[:, close - 1, None] - 1.05).clip(0)
    links = np.zeros_like(cosines)
    weights = np.exp(-5 * excess) / np.arange(1, count + 1) ** 0.6 + 1e-6
    np.put_along_axis(links, nearest, weights, axis=1)
    return links
