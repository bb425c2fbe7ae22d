"""Parting numbers into two groups, after Otsu (1979)."""

import numpy as np

from retrieval.texture.arrays import Floats


def otsu(values: Floats) -> float:
    """The threshold with the largest between-class variance, from a sample."""
    ordered = np.sort(values[:: len(values) // 50_000 + 1])
    below, sums = np.arange(1, len(ordered)), ordered.cumsum(dtype=float)
    above = len(ordered) - below
    between = below * above * (sums[:-1] / below - (sums[-1] - sums[:-1]) / above) ** 2
    return float(ordered[between.argmax()]) if len(between) else 0


def separability(values: Floats) -> tuple[float, float]:
    """The share of the variance that lies between the two groups, and the smaller group's share.

    The first is 0.64 for a bell curve, 0.81 for a sine, and 1 for two levels.
    """
    is_high = values > otsu(values)
    if is_high.all() or not is_high.any():
        return 0.0, 0.0
    share = float(is_high.mean())
    gap = values[is_high].mean() - values[~is_high].mean()
    return float(share * (1 - share) * gap**2 / values.var()), min(share, 1 - share)
