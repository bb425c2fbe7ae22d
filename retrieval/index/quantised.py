"""8-bit scalar quantisation of vectors, for a quick first pass over a large block.

Rows are stored in runs, and each run axis by axis. So a scan reads only the axes that count, and
its inner loop is a plain multiply-add over neighbouring bytes.
"""

import math
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numba import njit
from numpy.typing import NDArray

from retrieval.texture.arrays import Floats, Integers, Mask

RUN = 1024
Codes = NDArray[np.int8]
_LEVELS = 127
_PROBE_LEVELS = 235
"""So that the dot product of unit vectors, rounding included, fits in 16 bits."""


def encoded(parts: Iterable[Floats]) -> Iterator[Codes]:
    """(runs, D, RUN) codes for a stream of (N, D) vectors with values from -1 to 1."""
    left: Codes | None = None
    for vectors in parts:
        codes = np.rint(vectors.clip(-1, 1) * _LEVELS).astype(np.int8)
        codes = codes if left is None else np.vstack([left, codes])
        whole = len(codes) // RUN * RUN
        yield codes[:whole].reshape(-1, RUN, codes.shape[1]).swapaxes(1, 2)
        left = codes[whole:]
    if left is not None and len(left):
        yield np.pad(left, ((0, RUN - len(left)), (0, 0))).T[None]


@dataclass(frozen=True, eq=False)
class Quantised:
    codes: Codes
    exact: IO[bytes]
    """The file of the vectors themselves."""

    def __del__(self) -> None:
        self.exact.close()

    def dots(self, probes: Floats, count: int, gains: Floats | None = None) -> Floats:
        """For each of `count` rows, about the largest (1 + dot product) / 2 with (L, D) probes.

        `gains`, which is (L, count), multiplies those values first.
        """
        axes = np.flatnonzero(probes.any(axis=0))
        scaled = np.zeros((len(probes), 4 * math.ceil(len(axes) / 4)), np.int16)  # 4 axes a step
        scaled[:, : len(axes)] = np.rint(probes[:, axes] * _PROBE_LEVELS)
        axes = np.resize(axes, scaled.shape[1])
        if gains is None:
            return _best_dots(self.codes, axes, scaled)[:count]
        each = (_best_dots(self.codes, axes, probe[None])[:count] for probe in scaled)
        return np.max([dots * gain for dots, gain in zip(each, gains, strict=True)], axis=0)

    def vectors(self, rows: Integers | Mask | slice) -> Floats:
        """Some rows exactly. The file is mapped only meanwhile, or its pages would pile up in
        this process's memory."""
        with mmap.mmap(self.exact.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return np.frombuffer(mapped, "<f4").reshape(-1, self.codes.shape[1])[rows].copy()


@njit(cache=True, nogil=True)
def _best_dots(codes: Codes, axes: Integers, probes: NDArray[np.int16]) -> Floats:
    best = np.empty(len(codes) * RUN, np.float32)
    sums, tops = np.empty(RUN, np.int16), np.empty(RUN, np.int16)
    for run in range(len(codes)):
        tops[:] = -(2**15)
        for probe in probes:
            sums[:] = 0
            for k in range(0, len(axes), 4):
                a, b = codes[run, axes[k]], codes[run, axes[k + 1]]
                c, d = codes[run, axes[k + 2]], codes[run, axes[k + 3]]
                p, q, r, s = probe[k], probe[k + 1], probe[k + 2], probe[k + 3]
                for i in range(RUN):
                    sums[i] += p * a[i] + q * b[i] + r * c[i] + s * d[i]
            for i in range(RUN):
                tops[i] = max(tops[i], sums[i])
        target = best[run * RUN :]
        for i in range(RUN):
            target[i] = np.float32(0.5) + np.float32(0.5 / (_LEVELS * _PROBE_LEVELS)) * tops[i]
    return best
