"""Rotation-invariant statistics, calibrated on the collection itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from retrieval.imaging import Box, Picture
from retrieval.imaging.augmentations import closer, elsewhere, handheld, relit
from retrieval.methods.base import (
    Augmentation,
    Calibration,
    Method,
    Ranking,
    Sample,
    Space,
    WindowDescriptor,
)
from retrieval.methods.graph import Graph
from retrieval.methods.query import Query
from retrieval.texture.arrays import Bytes, Floats
from retrieval.texture.maps import CELL, STEP, Pooled, TextureMaps
from retrieval.texture.statistics import statistics
from retrieval.texture.whitening import COMPONENTS, Whitening, fit_whitening

SIDE = 128
# For each part of `Statistics`: its length, and how much it counts before calibration. The weights
# and the shrinkage were chosen with benchmarks.steps.
PARTS = ((212, 2), (240, 1.3), (186, 0.8), (135, 1), (48, 0.7), (20, 1.5))
SHRINKAGE = 0.12
REFINED_COLOUR_WEIGHT = 0.65
"""Marks show the wanted colours, so pattern counts more. Chosen with benchmarks.feedback."""
EMPHASIS = np.concatenate([np.full(length, weight, np.float32) for length, weight in PARTS])
LENGTH = len(EMPHASIS)
_LENGTHS = {"colour": LENGTH, "pattern": sum(length for length, _ in PARTS[:3])}


@dataclass(frozen=True)
class Calibrated(Space):
    """The statistics, whitened by how they vary within one surface: with colour, then without."""

    name: str = "texture"
    is_unit = True
    mild_augmentations: int = 4
    """How many the whitening learns to ignore. The harsher ones only train the restoring map."""

    def fit(self, sample: Sample) -> Calibration:
        features, augmented = _with_windows(sample)
        fitted: dict[str, Floats] = {}
        for part, length in _LENGTHS.items():
            rows, seen, emphasis = features[:, :length], augmented[..., :length], EMPHASIS[:length]
            plain = fit_whitening(rows, seen[:, : self.mild_augmentations], emphasis, SHRINKAGE)
            fitted |= {f"{part}_{name}": array for name, array in plain._asdict().items()}
            fitted[f"{part}_restoring"] = plain.restoring(rows, seen, emphasis).projection
        return fitted

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        parts = _LENGTHS.items()
        return np.hstack([whitening(calibration, part)(features[:, :n]) for part, n in parts])

    def restore(self, features: Floats, calibration: Calibration) -> Floats:
        """The vectors that good pictures of the same surfaces would have."""
        restoring = {f"{part}_projection": calibration[f"{part}_restoring"] for part in _LENGTHS}
        return self.embed(features, {**calibration, **restoring})

    def weights(self, calibration: Calibration, colour: float, local: bool) -> Floats:
        """How much each axis counts. Each part of a vector has unit length."""
        return np.repeat(np.array([colour, 1 - colour], np.float32), COMPONENTS + 1)


@dataclass(frozen=True)
class ColourWeighted(Graph):
    """Lets a query say how much colour matters."""

    space: Calibrated = Calibrated()
    colour: float = 1

    def colour_weight(self, wanted: float | None) -> float:
        return self.colour if wanted is None else wanted

    def weights(self, query: Query, calibration: Calibration) -> Floats:
        colour = self.colour_weight(query.colour)
        if query.is_refined:
            colour *= REFINED_COLOUR_WEIGHT
        return self.space.weights(calibration, colour, query.is_local)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        embedded, augment = super().embedded(query, calibration), query.augment
        if query.spans is not None:  # Enlarging blurs a query, so restored versions are tried too.
            restored = self.space.restore(query.features, calibration)
            both = np.vstack([embedded.features, restored])
            return replace(embedded, features=both, spans=np.tile(query.spans, 2))
        if augment is None or query.is_refined:
            return replace(embedded, augment=None)
        return replace(embedded, augment=lambda: self.space.restore(augment(), calibration))


def describe_picture(picture: Picture) -> Floats:
    # Every shape gets about the area of the square, and so costs about the same.
    picture = picture.trimmed()
    image = Image.fromarray(picture.pixels)
    scale = SIDE / np.sqrt(image.width * image.height)
    width, height = (STEP * round(side * scale / STEP) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.LANCZOS))
    return np.concatenate(statistics(_pooled(pixels, picture)), dtype=np.float32)


def describe_window(picture: Picture) -> Floats:
    height, width = (max(STEP, side // STEP * STEP) for side in picture.pixels.shape[:2])
    if (height, width) != picture.pixels.shape[:2]:
        picture = picture.part(Box(0, 0, width, height))
    pooled = _pooled(np.ascontiguousarray(picture.pixels), picture)
    return np.concatenate(statistics(pooled), dtype=np.float32)


class Texture(Method):
    name = "texture"
    title = "Texture"
    summary = "Surfaces and materials at any rotation. Adapts itself to the collection."
    recipe = f"v2 side={SIDE}"
    rankings: tuple[Ranking, ...] = (
        ColourWeighted("colour", "Pattern and colour"),
        ColourWeighted("pattern", "Pattern alone", colour=0),
    )
    colourless = "pattern"
    sample_size = 1500
    augmented_size = 800
    augmentations: tuple[Augmentation, ...] = (closer, elsewhere, elsewhere, relit, handheld)
    window_descriptor = WindowDescriptor(LENGTH, describe_picture, describe_window)
    rescales_queries = True

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        return np.array([describe_picture(picture) for picture in pictures], np.float32)


def whitening(calibration: Calibration, part: str) -> Whitening:
    return Whitening(*(calibration[f"{part}_{name}"] for name in Whitening._fields))


def _with_windows(sample: Sample) -> tuple[Floats, Floats]:
    """The texture features of images and windows together, and those of their augmentations."""
    parts = [sample, sample.windows] if sample.windows else [sample]
    with_augmentations = [part.features[: len(part.augmented), :LENGTH] for part in parts]
    without = [part.features[len(part.augmented) :, :LENGTH] for part in parts]
    augmented = [part.augmented[..., :LENGTH] for part in parts]
    return np.concatenate(with_augmentations + without), np.concatenate(augmented)


def _pooled(pixels: Bytes, picture: Picture) -> Pooled:
    """The pooled maps of a picture's pixels, at a size that is a multiple of `STEP`."""
    weights = picture.weights(len(pixels) // CELL, pixels.shape[1] // CELL)
    if weights is not None:
        # Cells on the edge of a masked area see a false edge, so they get almost no weight.
        weights = cv2.erode(weights, np.ones((3, 3), np.uint8)) + weights / 1000
    return TextureMaps.of(pixels).pool(weights)
