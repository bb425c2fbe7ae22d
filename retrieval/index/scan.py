"""Exact search over a large, fixed block and the changes made since."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from retrieval.index.block import Block
from retrieval.texture.arrays import Floats, Integers, Mask

Scorer = Callable[[Block], Floats]
Filter = Callable[[Block], Mask]


@dataclass(frozen=True, eq=False)
class Index:
    """Immutable, so that threads can search one while another is being derived from it."""

    base: Block = field(default_factory=lambda: Block.joined([]))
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

    def nearest(
        self, score: Scorer, count: int, allowed: Filter | None = None
    ) -> tuple[Block, Floats]:
        """The `count` best rows, one a group, and their scores. Ties go to the lower id."""
        return merged(list(self._scans(score, count, allowed)), count)

    def _scans(
        self, score: Scorer, count: int, allowed: Filter | None
    ) -> Iterator[tuple[Block, Floats]]:
        for block, skipped in ((self.base, self.outdated), (self.tail, self.outdated[:0])):
            if len(block):
                scores = score(block)
                scores[skipped] = -np.inf
                if allowed:
                    scores[~allowed(block)] = -np.inf
                best = _best_of_each_group(block, scores, count)
                yield block[best], scores[best]


def merged(found: Sequence[tuple[Block, Floats]], count: int) -> tuple[Block, Floats]:
    """The best of several answers, one a group."""
    rows = Block.joined([block for block, _ in found])
    scores = np.concatenate([np.empty(0, np.float32), *(scores for _, scores in found)])
    best = _best_of_each_group(rows, scores, count)
    return rows[best], scores[best]


def _best_of_each_group(block: Block, scores: Floats, count: int) -> Integers:
    wanted, lowest = count, np.finfo("f4").min
    while True:
        cut = np.partition(scores, -wanted)[-wanted] if wanted < len(block) else lowest
        rows = np.flatnonzero(scores >= max(cut, lowest))
        ranked = rows[np.lexsort((block.ids[rows], -scores[rows]))]
        _, firsts = np.unique(block.groups[ranked], return_index=True)
        if len(firsts) >= count or cut <= lowest:
            return ranked[np.sort(firsts)][:count]
        wanted *= 4
