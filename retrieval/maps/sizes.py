"""What a report keeps of a class's particles: their count and the distribution of their sizes."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from retrieval.maps.particles import Particles

PERCENTILES = (10, 50, 90)
_DIGITS = 5
"""Diameters are rounded to so many, so that the list stays short."""


class Sizes(Struct, frozen=True):
    """Of the whole particles. One that the border cuts has no known size, and is only counted."""

    cut: int
    diameters: dict[float, int]
    """How many have each equivalent diameter."""
    aspect_ratio_sum: float
    circularity_sum: float

    @property
    def count(self) -> int:
        return sum(self.diameters.values())

    @property
    def aspect_ratio(self) -> float | None:
        return self.aspect_ratio_sum / self.count if self.count else None

    @property
    def circularity(self) -> float | None:
        return self.circularity_sum / self.count if self.count else None

    def percentiles(self) -> list[float]:
        """D10, D50 and D90: the least diameters up to which that share lies. Empty without any."""
        return self._percentiles(power=0)

    def percentiles_by_area(self) -> list[float]:
        return self._percentiles(power=2)

    def _percentiles(self, power: int) -> list[float]:
        if not self.diameters:
            return []
        diameters, counts = np.array(list(self.diameters.items())).T
        weights = counts * diameters**power
        return np.percentile(
            diameters, PERCENTILES, method="inverted_cdf", weights=weights
        ).tolist()

    def histogram(self) -> list[tuple[float, float, int]]:
        """Each bin's ends and count. Bins have equal ratios, since sizes are often log-normal."""
        if not self.diameters:
            return []
        diameters, counts = np.array(list(self.diameters.items())).T
        bins = int(np.clip(np.sqrt(self.count), 5, 24))
        edges = np.geomspace(diameters.min() / 1.05, diameters.max() * 1.05, bins + 1)
        totals = np.histogram(diameters, edges, weights=counts)[0].astype(int)
        return list(zip(edges[:-1].tolist(), edges[1:].tolist(), totals.tolist(), strict=True))


def of(particles: Particles) -> Sizes:
    whole = ~particles.is_cut
    diameters = Counter(float(f"{one:.{_DIGITS}g}") for one in particles.diameter[whole].tolist())
    sums = (float(one[whole].sum()) for one in (particles.aspect_ratio, particles.circularity))
    return Sizes(int(particles.is_cut.sum()), dict(diameters), *sums)


def pooled(parts: Iterable[Sizes]) -> Sizes:
    parts, diameters = list(parts), Counter[float]()
    for part in parts:
        diameters.update(part.diameters)
    return Sizes(
        sum(part.cut for part in parts),
        dict(diameters),
        sum(part.aspect_ratio_sum for part in parts),
        sum(part.circularity_sum for part in parts),
    )
