"""Exact search over a large, fixed block and the changes made since."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from retrieval.index.block import Block
from retrieval.texture.arrays import Floats, Integers

Scorer = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Index:
    """Immutable, so that threads can search one while another is being derived from it."""

    base: Block
    outdated: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """Positions in `base` of the rows that were deleted or replaced."""
    tail: Block = field(default_factory=lambda: Block.joined([]))

    def __len__(self) -> int:
        return len(self.base) - len(self.outdated) + len(self.tail)

    def updated(self, changed: Sequence[int], current: Block) -> Self:
        """This index without the `changed` ids, and with the `current` rows in their place."""
        outdated = np.union1d(self.outdated, np.flatnonzero(np.isin(self.base.ids, changed)))
        kept = self.tail[~np.isin(self.tail.ids, changed)]
        return type(self)(self.base, outdated, Block.joined([kept, current]))

    def nearest(self, score: Scorer, count: int) -> tuple[Block, Floats]:
        """The `count` best rows, one a group, and their scores. Ties go to the lower id."""
        parts = [(self.base, self.outdated), (self.tail, self.outdated[:0])]
        found = [_scan(block, skipped, score, count) for block, skipped in parts if len(block)]
        if not found:
            return self.tail, np.empty(0, np.float32)
        rows = Block.joined([block for block, _ in found])
        scores = np.concatenate([scores for _, scores in found])
        best = _first_of_each_group(rows, scores, np.arange(len(rows)))[:count]
        return rows[best], scores[best]


def _scan(block: Block, skipped: Integers, score: Scorer, count: int) -> tuple[Block, Floats]:
    scores = score(block.vectors)
    scores[skipped] = -np.inf
    live = len(block) - len(skipped)
    wanted = count
    while True:
        cut = np.partition(scores, -wanted)[-wanted] if wanted < live else np.finfo("f4").min
        best = _first_of_each_group(block, scores, np.flatnonzero(scores >= cut))[:count]
        if len(best) == count or wanted >= live:
            return block[best], scores[best]
        wanted *= 4


def _first_of_each_group(block: Block, scores: Floats, rows: Integers) -> Integers:
    ranked = rows[np.lexsort((block.ids[rows], -scores[rows]))]
    _, firsts = np.unique(block.groups[ranked], return_index=True)
    return ranked[np.sort(firsts)]
