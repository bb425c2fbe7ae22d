"""Giving an image back the very map that it was saved to a set with.

Examples alone would not: a correction acts nearby, and an example acts everywhere.
"""

import zlib

import numpy as np

from retrieval.partition import cells
from retrieval.partition.plans import OWN, Source, TrainingSet
from retrieval.partition.scene import Scene
from retrieval.texture.arrays import Bytes

_MAX_CELLS = 2 * cells.MAX_CELLS
"""Above any scene's, so that a damaged set cannot fill the memory."""


def packed(labels: Bytes) -> bytes:
    return zlib.compress(labels.tobytes())


def unpacked(source: Source) -> Bytes:
    return np.frombuffer(zlib.decompressobj().decompress(source.labels, _MAX_CELLS), np.uint8)


def checksum(scene: Scene) -> int:
    return zlib.crc32(scene.valid.tobytes())


def own(scene: Scene, basis: TrainingSet | None) -> Source | None:
    source = basis.sources.get(OWN) if basis else None
    return source if source and source.checksum == checksum(scene) else None


def saved_labels(scene: Scene, basis: TrainingSet | None) -> Bytes | None:
    source = own(scene, basis)
    labels = unpacked(source) if source else np.empty(0, np.uint8)
    return labels.reshape(scene.grid) if labels.size == scene.valid.size else None
