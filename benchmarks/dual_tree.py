"""Time the dual-tree wavelet transform against the `dtcwt` package's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.report import race, table
from retrieval.texture.dual_tree import dual_tree


@contextmanager
def reference_transform() -> Iterator[Callable[..., Any]]:
    """The package's three-level transform, with the two names that NumPy 2 removed put back."""

    def asfarray(array: Any, dtype: Any = float) -> Any:
        return np.asarray(array, dtype if np.issubdtype(dtype, np.inexact) else float)

    def issubsctype(array: Any, kind: Any) -> bool:
        return np.issubdtype(getattr(array, "dtype", array), kind)

    with patch.multiple(np, asfarray=asfarray, issubsctype=issubsctype, create=True):
        import dtcwt

        yield dtcwt.Transform2d().forward


if __name__ == "__main__":
    rows = []
    with reference_transform() as theirs:
        for shape in ((64, 96), (256, 384), (1024, 1024)):
            image = np.random.default_rng(0).random(shape, np.float32)
            times = race({"peer": partial(theirs, image), "ours": partial(dual_tree, image)}, 15)
            cells = [f"{time:.2f}" for time in times.values()]
            rows.append([f"{shape[0]} x {shape[1]}", *cells, times["peer"] / times["ours"]])
    table("Three levels on one core", ["Pixels", "dtcwt, ms", "Texsite, ms", "Speed"], rows)
