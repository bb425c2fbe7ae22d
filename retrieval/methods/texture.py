"""Rotation-invariant statistics, calibrated on the collection itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from retrieval.imaging import Picture, views
from retrieval.methods.base import Calibration, Method, Ranking, Sample, Space, View
from retrieval.methods.graph import Graph
from retrieval.texture.arrays import Floats
from retrieval.texture.maps import CELL, STEP, TextureMaps
from retrieval.texture.statistics import statistics
from retrieval.texture.whitening import Whitening, fit_whitening

SIDE = 128
# For each part of `Statistics`: its length, and how much it counts before calibration.
PARTS = ((212, 2), (240, 1.3), (186, 0.8), (135, 1), (48, 0.7), (20, 1.5))
EMPHASIS = np.concatenate([np.full(length, weight, np.float32) for length, weight in PARTS])
PATTERN_LENGTH = sum(length for length, _ in PARTS[:3])


@dataclass(frozen=True)
class Calibrated(Space):
    """The first `length` statistics, whitened by how they vary within one surface."""

    length: int = len(EMPHASIS)

    def fit(self, sample: Sample) -> Calibration:
        features, looks = (part[..., : self.length] for part in sample)
        return fit_whitening(features, looks, EMPHASIS[: self.length], shrinkage=0.12)._asdict()

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        return Whitening(*map(calibration.__getitem__, Whitening._fields))(
            features[:, : self.length]
        )


IGNORE_COLOUR = Graph("pattern", "Pattern alone", Calibrated("pattern", PATTERN_LENGTH))


class Texture(Method):
    name = "texture"
    title = "Texture"
    summary = "Surfaces and materials at any rotation. Adapts itself to the collection."
    recipe = f"v1 side={SIDE}"
    rankings: tuple[Ranking, ...] = (
        Graph("colour", "Pattern and colour", Calibrated("colour")),
        IGNORE_COLOUR,
    )
    colourless = IGNORE_COLOUR.name
    sample_size = 1500
    viewed_size = 300
    views: tuple[View, ...] = (views.closer, views.elsewhere, views.elsewhere, views.relit)

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        return np.array([_features(picture.trimmed()) for picture in pictures], np.float32)


def _features(picture: Picture) -> Floats:
    # Every shape gets about the area of the square, and so costs about the same.
    image = Image.fromarray(picture.pixels)
    scale = SIDE / np.sqrt(image.width * image.height)
    width, height = (STEP * round(side * scale / STEP) for side in image.size)
    maps = TextureMaps.of(np.asarray(image.resize((width, height), Image.Resampling.LANCZOS)))
    weights = picture.weights(height // CELL, width // CELL)
    if weights is not None:
        # The step from real pixels to filled ones is no texture, so its cells hardly count.
        weights = cv2.erode(weights, np.ones((3, 3), np.uint8)) + weights / 1000
    return np.concatenate(statistics(maps.pool(weights)))
