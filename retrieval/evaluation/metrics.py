"""Retrieval metrics. `hits` says, best result first, which of a whole ranking are relevant."""

import numpy as np

from retrieval.texture.arrays import Floats, Mask

RECALLS = np.linspace(0, 1, 21)


def average_precision(hits: Mask) -> float:
    return float(_precision_at_hits(hits).mean())


def precision_at(hits: Mask, depth: int) -> float:
    return float(hits[:depth].mean())


def precision_curve(hits: Mask) -> Floats:
    """At each of `RECALLS`, the best precision with that recall or more."""
    best_from = np.maximum.accumulate(_precision_at_hits(hits)[::-1])[::-1]
    needed = np.ceil(RECALLS * len(best_from) - 1e-9).astype(int)
    return best_from[np.maximum(needed - 1, 0)]


def _precision_at_hits(hits: Mask) -> Floats:
    ranks = np.flatnonzero(hits) + 1
    return np.arange(1, len(ranks) + 1) / ranks
