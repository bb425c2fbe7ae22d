"""The features of a large image's windows, and of a query at the scales that windows may have."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from retrieval.imaging import Picture, windows
from retrieval.index import Block
from retrieval.index.block import places
from retrieval.methods.base import Method, WindowDescriptor
from retrieval.methods.query import Query
from retrieval.texture.arrays import Floats, Integers

# Chosen with benchmarks.patches.
SAMPLED_IMAGES = 12
"""How many large images, those with the lowest hashes, add windows to the calibration sample."""
SAMPLED, AUGMENTED = 125, 24
"""How many windows each adds, and how many of those are also augmented."""
_FINEST_SCALE_SIDE = 160
"""A query's finest scale is the likeliest to match a window, so it covers more of the picture."""
_SAME_SCALE_TOLERANCE = 0.03


def descriptor_of(method: Method) -> WindowDescriptor:
    assert method.window_descriptor, f"{method.name} has no windows"
    return method.window_descriptor


def describe_windows(method: Method, picture: Picture) -> Block:
    """The windows of a picture that was read at its finest side. Their ids are all 0."""
    descriptor = descriptor_of(method)
    parts = list(windows.windows(picture))
    rows = [descriptor.of_window(part) for _, part in parts]
    features = np.array(rows, np.float32).reshape(-1, descriptor.length)
    ids = np.zeros(len(features), np.int64)
    where = places([(box, None, part.grain.orientation) for box, part in parts])
    return Block(ids, ids, features, where)


def sampled(count: int) -> Integers:
    """Which of an image's `count` windows join the calibration. The augmented ones come first."""
    return np.random.RandomState(0).permutation(count)[:SAMPLED]


def describe_augmented(method: Method, picture: Picture) -> Floats:
    """(n, V, D): the augmentations of an image's first sampled windows."""
    parts = [part for _, part in windows.windows(picture)]
    describe, random = descriptor_of(method).of_window, np.random.default_rng(picture.pixel_hash)
    return np.array(
        [
            [describe(change(parts[number], random)) for change in method.augmentations]
            for number in sampled(len(parts))[:AUGMENTED]
        ]
    )


def describe_scales(
    method: Method, picture: Picture, reductions: Sequence[float]
) -> tuple[Floats, list[float]]:
    """(L, D) features of a query, whole and at some of its reductions, and for each the side in
    the file's pixels of a window at that scale."""
    descriptor, side = descriptor_of(method), picture.source.side
    features, sides = [descriptor.of_picture(picture)], [side]
    for reduction in reductions:
        if abs(windows.SIDE * reduction / side - 1) > _SAME_SCALE_TOLERANCE:
            longest = _FINEST_SCALE_SIDE if len(features) == 1 else windows.SIDE
            features.append(descriptor.of_window(windows.rescaled(picture, reduction, longest)))
            sides.append(windows.SIDE * reduction)
    return np.array(features), sides


def describe_query(method: Method, picture: Picture) -> Query:
    return query_of(method, method.describe([picture])[0], lambda: picture)


def query_of(method: Method, features: Floats, load: Callable[[], Picture]) -> Query:
    """A whole picture, ready to be tried at other zooms if it matches poorly."""

    @cache
    def augment() -> Floats:
        describe = descriptor_of(method).of_window
        return np.array([features, *(describe(one) for one in windows.zoomed(load()))])

    return Query(features[None], augment=augment if method.rescales_queries else None)
