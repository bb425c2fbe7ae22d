"""Rows of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.texture.arrays import Floats, Integers, Mask


@dataclass(frozen=True, eq=False)
class Block:
    ids: Integers
    groups: Integers
    """Rows of one group are copies of one picture, and a search returns only one of them."""
    vectors: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        """Distinct pictures, numbered from 0."""
        ids = np.arange(len(vectors))
        return cls(ids, ids, vectors)

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> Self:
        filled = [block for block in blocks if len(block)]
        if not filled:
            return cls.of(np.empty((0, 0), np.float32))
        return cls(
            np.concatenate([block.ids for block in filled]),
            np.concatenate([block.groups for block in filled]),
            np.concatenate([block.vectors for block in filled]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        return type(self)(self.ids[rows], self.groups[rows], self.vectors[rows])
