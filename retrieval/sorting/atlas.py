"""What a pile of pictures holds: its groups, its outliers and its likeness map."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Self

import numpy as np

from retrieval.sorting import neighbours
from retrieval.sorting.groups import Groups
from retrieval.sorting.layout import lay_out
from retrieval.texture.arrays import Floats, Integers, Mask

_LINKS, _REMOTE_LINKS = 10, 3
_FENCE = 2
"""An outlier's nearest neighbours lie this many interquartile ranges past the upper quartile."""


@dataclass(frozen=True)
class Atlas:
    """The arrays have a row for each picture."""

    ids: Integers
    places: Floats
    """Across and down the map, from 0 to 1."""
    outliers: Mask
    groups: Groups
    guess: int
    """How many groups there seem to be."""

    @classmethod
    def of(
        cls, ids: Integers, vectors: Floats, progress: Callable[[float], object] = lambda done: None
    ) -> Self:
        groups = Groups.of(vectors)
        progress(0.3)
        near = neighbours.graph(vectors, min(_LINKS, len(vectors) // 4 + 1))
        progress(0.5)
        places = lay_out(near.rows, groups.points[groups.landmarks, :2])
        progress(0.9)
        remoteness = 1 - near.cosines[:, :_REMOTE_LINKS].mean(axis=1)
        low, high = np.percentile(remoteness, [25, 75])
        outliers = remoteness > high + _FENCE * (high - low) + 1e-3
        return cls(ids, places, outliers, groups, groups.guess())

    def to_bytes(self) -> bytes:
        """A NumPy .npz archive of plain arrays."""
        own = {name: value for name, value in vars(self).items() if name != "groups"}
        np.savez(archive := BytesIO(), **own, **vars(self.groups))
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(BytesIO(content)) as saved:
            groups = Groups(saved["landmarks"], saved["points"], saved["tree"])
            ids, places, outliers = saved["ids"], saved["places"], saved["outliers"]
            return cls(ids, places, outliers, groups, int(saved["guess"]))
