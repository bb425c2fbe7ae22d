"""The features of a large image's windows, and of the looks of a query that is sought in them."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from retrieval.imaging import Picture, windows
from retrieval.index import Block
from retrieval.index.block import places
from retrieval.methods.base import Method
from retrieval.methods.query import Query
from retrieval.methods.texture import LENGTH, Texture, describe_part
from retrieval.texture.arrays import Floats, Integers

SAMPLED_IMAGES = 12
"""The large images with the lowest hashes lend windows to the calibration."""
SAMPLED, VIEWED = 125, 24
"""How many of an image's windows they lend, and how many of those are also seen in views."""


def uses_windows(method: Method) -> bool:
    return isinstance(method, Texture)


def describe_windows(picture: Picture) -> Block:
    """The windows of a picture that was read at its finest side, in no image yet."""
    described = [(box, *describe_part(part)) for box, part in windows.windows(picture)]
    features = np.array([row for _, row, _ in described], np.float32).reshape(-1, LENGTH)
    nobody = np.zeros(len(features), np.int64)
    where = places([(box, None, grain) for box, _, grain in described])
    return Block(nobody, nobody, features, where)


def sampled(count: int) -> Integers:
    """Which of an image's `count` windows join the calibration. The viewed ones come first."""
    return np.random.RandomState(0).permutation(count)[:SAMPLED]


def describe_views(method: Method, picture: Picture) -> Floats:
    """(n, V, D): the views of an image's viewed windows."""
    parts = [part for _, part in windows.windows(picture)]
    random = np.random.default_rng(picture.lot)
    viewed = [parts[n] for n in sampled(len(parts))[:VIEWED]]
    return np.array([[describe_part(v(part, random))[0] for v in method.views] for part in viewed])


def describe_looks(picture: Picture, reductions: Sequence[float]) -> tuple[Floats, list[float]]:
    """(L, D) features of a query, whole and at some of its reductions, and for each the side in
    the file's pixels of a window at that scale."""
    side = picture.source.side
    steps = [step for step in reductions if abs(windows.SIDE * step / side - 1) > 0.03]
    # The finest look is the likeliest to match a window as it is, and gets more of the picture.
    looks = [
        windows.look(picture, step, 160 if step == steps[0] else windows.SIDE) for step in steps
    ]
    features = [*Texture().describe([picture]), *(describe_part(look)[0] for look in looks)]
    return np.array(features), [side, *(windows.SIDE * step for step in steps)]


def describe_query(method: Method, picture: Picture) -> Query:
    return query_of(method, method.describe([picture])[0], lambda: picture)


def query_of(method: Method, features: Floats, load: Callable[[], Picture]) -> Query:
    """A whole picture, ready to be seen from other distances if it matches poorly."""

    @cache
    def second_looks() -> Floats:
        return np.array([features, *(describe_part(one)[0] for one in windows.distances(load()))])

    return Query(features[None], second_looks=second_looks if type(method) is Texture else None)
