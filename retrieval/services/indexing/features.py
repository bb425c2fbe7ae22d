"""Feature blobs to arrays and back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
from django.db.models import QuerySet

from retrieval.imaging import Box
from retrieval.imaging.masks import Areas, without_margins
from retrieval.index import Block
from retrieval.index.block import PLACE, places
from retrieval.models import Feature, FeatureSet, Windows
from retrieval.texture.arrays import Floats


def to_blob(numbers: Floats) -> bytes:
    return numbers.astype("<f4").tobytes()


def from_blobs(blobs: Sequence[bytes | memoryview]) -> Floats:
    """One row for each blob."""
    return np.frombuffer(bytearray().join(blobs), "<f4").reshape(len(blobs), len(blobs[0]) // 4)


def read(features: QuerySet[Feature]) -> Block:
    """Stored features, by image id and grouped by original."""
    columns = ["original", "original__width", "original__height", "pixel_size", "mask"]
    columns.append("orientation")
    rows = list(features.values_list("blob", "image", *(f"image__{name}" for name in columns)))
    if not rows:
        return Block.joined([])
    blobs, ids, groups, *_ = zip(*rows, strict=True)
    where = places([_whole_place(*row[3:]) for row in rows])
    return Block(np.array(ids), np.array(groups), from_blobs(blobs), where)


def _whole_place(
    width: int,
    height: int,
    pixel_size: float | None,
    mask: Areas,
    orientation: float | None,
) -> tuple[Box, float | None, float | None]:
    whole = Box(0, 0, width, height)
    span = pixel_size and pixel_size * (without_margins(mask, width, height) or whole).side
    return whole, span, orientation


def windows_to_blobs(described: Block) -> dict[str, bytes]:
    return {"places": described.places.tobytes(), "blob": described.vectors.astype("<f2").tobytes()}


def read_windows(windows: QuerySet[Windows]) -> Block:
    """A row for each stored window, with its image's id."""
    blocks = []
    rows = windows.values_list("image", "image__original", "image__pixel_size", "places", "blob")
    for pk, original, pixel_size, *blobs in rows:
        where = np.frombuffer(blobs[0], PLACE).copy()
        where["span"] = (pixel_size or np.nan) * np.sqrt(where["box"][:, 2:].prod(axis=1))
        vectors = np.frombuffer(blobs[1], "<f2").reshape(len(where), -1).astype(np.float32)
        blocks.append(Block(np.full(len(where), pk), np.full(len(where), original), vectors, where))
    return Block.joined(blocks)


@dataclass(frozen=True)
class Table:
    """One of a feature set's two tables, read in pieces of bounded size."""

    name: str
    read: Callable[[Any], Block]
    chunk: int

    def some(self, feature_set: FeatureSet, ids: Sequence[int]) -> Iterator[Block]:
        rows = getattr(feature_set, self.name)
        for batch in batched(ids, self.chunk):
            if len(block := self.read(rows.filter(image__in=batch))):
                yield block

    def all(self, feature_set: FeatureSet) -> Iterator[Block]:
        rows, last = getattr(feature_set, self.name).order_by("image_id"), 0
        while len(block := self.read(rows.filter(image__gt=last)[: self.chunk])):
            yield block
            last = int(block.ids[-1])


WHOLE, WINDOWS = Table("features", read, 5000), Table("windows", read_windows, 20)


def of_matches(feature_set: FeatureSet, boxes: Mapping[int, Sequence[int] | None]) -> Block:
    """For each image id, the features of the window that has that box, or else of the whole."""
    whole = Block.joined(list(WHOLE.some(feature_set, list(boxes))))
    wanted = zip(whole.ids.tolist(), whole.places["box"].tolist(), strict=True)
    partly = [pk for pk, box in wanted if list(boxes[pk] or box) != box]
    for block in WINDOWS.some(feature_set, partly):
        found = block[(block.places["box"] == [boxes[pk] for pk in block.ids.tolist()]).all(axis=1)]
        for pk, vector, place in zip(found.ids, found.vectors, found.places, strict=True):
            whole.vectors[whole.ids == pk, : len(vector)] = vector
            whole.places[whole.ids == pk] = place
    return whole
