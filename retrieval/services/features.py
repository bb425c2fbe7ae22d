"""Feature blobs to arrays and back."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import QuerySet

from retrieval.index import Block
from retrieval.models import Feature, FeatureSet
from retrieval.texture.arrays import Floats

_CHUNK = 5000


def to_blob(numbers: Floats) -> bytes:
    return numbers.astype("<f4").tobytes()


def from_blobs(blobs: Sequence[bytes | memoryview]) -> Floats:
    """One row for each blob."""
    return np.frombuffer(bytearray().join(blobs), "<f4").reshape(len(blobs), len(blobs[0]) // 4)


def read(features: QuerySet[Feature]) -> Block:
    """Stored features, by image id and grouped by original."""
    rows = list(features.values_list("image", "image__original", "blob"))
    if not rows:
        return Block.joined([])
    ids, groups, blobs = zip(*rows, strict=True)
    return Block(np.array(ids), np.array(groups), from_blobs(blobs))


def read_some(feature_set: FeatureSet, ids: Sequence[int]) -> Iterator[Block]:
    for start in range(0, len(ids), _CHUNK):
        if len(block := read(feature_set.features.filter(image__in=ids[start : start + _CHUNK]))):
            yield block


def read_all(feature_set: FeatureSet) -> Iterator[Block]:
    features, last = feature_set.features.order_by("image_id"), 0
    while len(block := read(features.filter(image__gt=last)[:_CHUNK])):
        yield block
        last = int(block.ids[-1])
