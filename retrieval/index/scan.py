"""Search over a large, fixed block and the changes made since."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from retrieval.index.block import Block
from retrieval.texture.arrays import Floats, Integers, Mask

Scorer = Callable[[Block], Floats]
Filter = Callable[[Block], Mask]
_LOWEST = np.finfo(np.float32).min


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
        outdated = self.outdated
        if older := [pk for pk in changed if pk <= self.base.highest_id]:
            outdated = np.union1d(outdated, np.flatnonzero(np.isin(self.base.ids, older)))
        stale = np.isin(self.tail.ids, changed)
        kept = self.tail[~stale] if stale.any() else self.tail
        return type(self)(self.base, outdated, Block.joined([kept, current]))

    def nearest(
        self,
        score: Scorer,
        count: int,
        allowed: Filter | None = None,
        approximate: Scorer | None = None,
    ) -> tuple[Block, Floats]:
        """The `count` best rows, one a group, and their scores. Ties go to the lower id.

        Where a block is quantised, an `approximate` score picks the rows to score exactly.
        """
        return merged(list(self._scans(score, count, allowed, approximate)), count)

    def _scans(
        self, score: Scorer, count: int, allowed: Filter | None, approximate: Scorer | None
    ) -> Iterator[tuple[Block, Floats]]:
        for block, skipped in ((self.base, self.outdated), (self.tail, self.outdated[:0])):
            if not len(block):
                continue
            first_pass = approximate if approximate and block.quantised else score
            scores = first_pass(block)
            scores[skipped] = -np.inf
            if allowed:
                np.putmask(scores, ~allowed(block), -np.inf)
            _keep_best_of_runs(block, scores)
            if first_pass is score:
                best = _best_of_each_group(block, scores, count)
                yield block[best], scores[best]
            else:
                # Enough to hold the exact answer in benchmarks.speed.
                oversampled = count + count // 10 + 80
                likely = block[np.sort(_best_of_each_group(block, scores, oversampled))]
                yield likely, score(likely)


def merged(found: Sequence[tuple[Block, Floats]], count: int) -> tuple[Block, Floats]:
    """The best of several answers, one a group."""
    rows = Block.joined([block for block, _ in found])
    scores = np.concatenate([np.empty(0, np.float32), *(scores for _, scores in found)])
    best = _best_of_each_group(rows, scores, count)
    return rows[best], scores[best]


def _keep_best_of_runs(block: Block, scores: Floats) -> None:
    """An image's windows lie together. Dropping all but its best spares sorting them."""
    if (starts := block.run_starts) is not None:
        best = np.maximum.reduceat(scores, starts).repeat(np.diff(starts, append=len(block)))
        np.putmask(scores, scores < best, -np.inf)


def _best_of_each_group(block: Block, scores: Floats, count: int) -> Integers:
    # A sample says how high the cut can be. If too few groups pass it, it is lowered.
    step = max(1, len(scores) // 30_000)
    sample, wanted = scores[::step], count // step
    if step > 1:  # A margin for the sampling error.
        wanted += count // (2 * step) + 4
    while True:
        cut = np.partition(sample, -wanted)[-wanted] if wanted < len(sample) else _LOWEST
        rows = np.flatnonzero(scores >= max(cut, _LOWEST))
        ranked = rows[np.lexsort((block.ids[rows], -scores[rows]))]
        _, firsts = np.unique(block.groups[ranked], return_index=True)
        if len(firsts) >= count or cut <= _LOWEST:
            return ranked[np.sort(firsts)][:count]
        wanted *= 4
