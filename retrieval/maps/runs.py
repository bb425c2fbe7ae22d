"""Run-length encoding, in which the map of a very large raster fits in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.imaging import Box
from retrieval.texture.arrays import Bytes, Integers

STRIP_PIXELS = 4_000_000


@dataclass(frozen=True, eq=False)
class Runs:
    """Stretches of one value along a row. Every row starts a new one."""

    width: int
    starts: NDArray[np.uint32]
    """Each run's first pixel as a flat index, and then the number of pixels."""
    values: Bytes

    @classmethod
    def of(cls, strips: Iterable[Bytes]) -> Self:
        """From (rows, width) arrays, top to bottom."""
        starts, values, done = [], [], 0
        for strip in strips:
            is_first = np.ones(strip.shape, np.bool_)
            np.not_equal(strip[:, 1:], strip[:, :-1], out=is_first[:, 1:])
            firsts = np.flatnonzero(is_first)
            starts.append((firsts + done).astype(np.uint32))
            values.append(strip.take(firsts))
            width, done = strip.shape[1], done + strip.size
        starts.append(np.array([done], np.uint32))
        return cls(width, np.concatenate(starts), np.concatenate(values))

    @property
    def height(self) -> int:
        return int(self.starts[-1]) // self.width

    @cached_property
    def row_starts(self) -> Integers:
        """Each row's first run, and then the number of runs."""
        return self.containing(np.arange(self.height + 1) * self.width)

    def containing(self, pixels: NDArray[Any]) -> Integers:
        """The run that holds each flat index."""
        return self.starts.searchsorted(pixels.astype(np.uint32), "right") - 1

    def at(self, rows: Integers, columns: Integers) -> Bytes:
        return self.values.take(self.containing(rows * self.width + columns))

    def strips(self) -> Iterator[Box]:
        """Boxes of whole rows that cover the map, each small enough to decode."""
        step = max(STRIP_PIXELS // self.width, 1)
        for top in range(0, self.height, step):
            yield Box(0, top, self.width, min(step, self.height - top))

    def in_strip(self, strip: Box) -> slice:
        return slice(*self.row_starts[[strip.y, strip.y + strip.height]].tolist())

    def decoded(self, strip: Box, values: NDArray[Any] | None = None) -> NDArray[Any]:
        """A strip's pixels. `values` has something else for each run, to fill it with."""
        part = self.in_strip(strip)
        lengths = np.diff(self.starts[part.start : part.stop + 1])
        filling = self.values if values is None else values
        return np.repeat(filling[part], lengths).reshape(-1, self.width)

    def places(self, chosen: slice | Integers) -> tuple[Integers, Integers, Integers]:
        """The row of each chosen run, its first column, and the column after its last."""
        starts, ends = (one[chosen].astype(np.int64) for one in (self.starts[:-1], self.starts[1:]))
        rows = starts // self.width
        return rows, starts - rows * self.width, ends - rows * self.width

    def with_values(self, values: Bytes) -> Self:
        """Neighbours that now have one value become one run."""
        is_first = np.ones(len(self.starts), np.bool_)
        np.not_equal(values[1:], values[:-1], out=is_first[1:-1])
        is_first[self.row_starts] = True
        return replace(self, starts=self.starts[is_first], values=values[is_first[:-1]])
