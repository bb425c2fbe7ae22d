"""A stratified random sample of places, drawn from any number of maps in one pass."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from retrieval.maps.accuracy import MIN_POINTS
from retrieval.maps.class_map import ClassMap

EQUAL_SHARE = 0.25
"""Of the points, spread equally over the classes for their own accuracies. The rest go by area,
which the areas' intervals need. Chosen with benchmarks.intervals."""


class Place(NamedTuple):
    key: float
    """Its turn in the draw."""
    source: Any
    x: int
    y: int
    stratum: str


class Reservoir:
    """Keeps, of each class, the first arrivals of a Poisson process over all the maps' area."""

    def __init__(self, capacity: int, random: np.random.Generator) -> None:
        self._capacity, self._random = capacity, random
        self._places: dict[str, list[Place]] = defaultdict(list)

    def add(self, source: Any, class_map: ClassMap) -> None:
        runs = class_map.runs
        for number, area in class_map.areas.items():
            if not area.pixels:
                continue
            chosen = np.flatnonzero(runs.values == number)
            ends = (runs.starts[chosen + 1] - runs.starts[chosen]).cumsum(dtype=np.int64)
            drawn = self._random.choice(area.pixels, min(self._capacity, area.pixels), False)
            found = ends.searchsorted(drawn, "right")
            rows, columns = np.divmod(
                runs.starts[chosen[found] + 1] - (ends[found] - drawn), runs.width
            )
            keys = self._random.exponential(1 / area.size, len(drawn)).cumsum()
            stratum = class_map.class_of(number).id
            places = [
                Place(key, source, x, y, stratum)
                for key, x, y in zip(keys.tolist(), columns.tolist(), rows.tolist(), strict=True)
            ]
            self._places[stratum] = heapq.nsmallest(self._capacity, self._places[stratum] + places)

    def draw(self, counts: Mapping[str, int]) -> list[Place]:
        """So many of each class. Shuffled, any first part is a sample too, and hides its class."""
        places = [place for name, count in counts.items() for place in self._places[name][:count]]
        return [places[n] for n in self._random.permutation(len(places))]


def allocate(total: int, strata: Mapping[str, float]) -> dict[str, int]:
    """How many points each stratum gets, given its area."""
    areas = np.array(list(strata.values()))
    shares = EQUAL_SHARE / len(areas) + (1 - EQUAL_SHARE) * areas / areas.sum()
    spare = max(total - MIN_POINTS * len(areas), 0)
    counts = MIN_POINTS + np.diff((spare * shares.cumsum()).round(), prepend=0).astype(int)
    return dict(zip(strata, counts.tolist(), strict=True))
