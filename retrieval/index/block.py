"""Rows of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.index.quantised import Quantised
from retrieval.texture.arrays import Floats, Integers, Mask

PLACE = np.dtype([("box", "<i4", 4), ("span", "<f4"), ("grain", "<f4")])
"""What part of its image a row describes: x, y, width and height in pixels; the side in metres of
a square of that area; and the grain direction in degrees. The last two are NaN where unknown."""
_MAX_RESIDENT_BYTES = 100 * 1024**2
Places = NDArray[np.void]


def places(rows: Sequence[tuple[Any, ...]]) -> Places:
    """From (box, span, grain) rows, where None is unknown."""
    return np.array(list(rows), PLACE)


@dataclass(frozen=True, eq=False)
class Block:
    ids: Integers
    groups: Integers
    """Rows of one group are copies or parts of one picture, and a search returns only one."""
    vectors: Floats
    places: Places
    quantised: Quantised | None = None
    """A large snapshot's vectors in one byte an axis."""

    @classmethod
    def of(
        cls, vectors: Floats, ids: Integers | None = None, groups: Integers | None = None
    ) -> Self:
        """Rows of which no place is known. By default they are distinct, and numbered from 0."""
        ids = np.arange(len(vectors)) if ids is None else ids
        nowhere = places([((0, 0, 0, 0), None, None)]).repeat(len(ids))
        return cls(ids, ids if groups is None else groups, vectors, nowhere)

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> Self:
        filled = [block for block in blocks if len(block)]
        if not filled:
            return cls.of(np.empty((0, 0), np.float32))
        if len(filled) == 1:
            return filled[0]
        parts = zip(*((b.ids, b.groups, b.vectors, b.places) for b in filled), strict=True)
        ids, groups, vectors, where = map(np.concatenate, parts)
        return cls(ids, groups, vectors, where)

    @cached_property
    def has_spans(self) -> bool:
        return bool(np.isfinite(self.places["span"]).any())

    @cached_property
    def run_starts(self) -> Integers | None:
        """Where each id's rows begin. None if every id has one row."""
        is_first = np.diff(self.ids, prepend=-1) != 0
        return None if is_first.all() else np.flatnonzero(is_first)

    @cached_property
    def highest_id(self) -> int:
        return int(self.ids.max(initial=-1))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        vectors = (
            self.quantised.vectors(rows)
            if self.quantised and self.vectors.nbytes > _MAX_RESIDENT_BYTES
            else self.vectors[rows]
        )
        return type(self)(self.ids[rows], self.groups[rows], vectors, self.places[rows])
