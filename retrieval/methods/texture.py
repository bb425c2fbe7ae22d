"""Rotation-invariant statistics, calibrated on the collection itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from retrieval.imaging import Box, Picture, views
from retrieval.methods.base import Calibration, Method, Ranking, Sample, Space, View
from retrieval.methods.graph import Graph
from retrieval.methods.query import Query
from retrieval.texture.arrays import Bytes, Floats
from retrieval.texture.maps import CELL, STEP, Pooled, TextureMaps
from retrieval.texture.statistics import grain_direction, statistics
from retrieval.texture.whitening import COMPONENTS, Whitening, fit_whitening

SIDE = 128
# For each part of `Statistics`: its length, and how much it counts before calibration.
PARTS = ((212, 2), (240, 1.3), (186, 0.8), (135, 1), (48, 0.7), (20, 1.5))
EMPHASIS = np.concatenate([np.full(length, weight, np.float32) for length, weight in PARTS])
LENGTH = len(EMPHASIS)
_LENGTHS = {"colour": LENGTH, "pattern": sum(length for length, _ in PARTS[:3])}


@dataclass(frozen=True)
class Calibrated(Space):
    """The statistics, whitened by how they vary within one surface: with colour, then without."""

    name: str = "texture"
    is_unit = True
    steady_views: int = 4
    """The views that count as the same surface. Further ones show how a poor picture differs."""

    def fit(self, sample: Sample) -> Calibration:
        features, looks = _with_windows(sample)
        fitted: dict[str, Floats] = {}
        for part, length in _LENGTHS.items():
            rows, seen, emphasis = features[:, :length], looks[..., :length], EMPHASIS[:length]
            plain = fit_whitening(rows, seen[:, : self.steady_views], emphasis, shrinkage=0.12)
            fitted |= {f"{part}_{name}": array for name, array in plain._asdict().items()}
            fitted[f"{part}_restoring"] = plain.restoring(rows, seen, emphasis).projection
        return fitted

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        parts = _LENGTHS.items()
        return np.hstack([whitening(calibration, part)(features[:, :n]) for part, n in parts])

    def restore(self, features: Floats, calibration: Calibration) -> Floats:
        """The vectors that good pictures of the same surfaces would have."""
        mended = {f"{part}_projection": calibration[f"{part}_restoring"] for part in _LENGTHS}
        return self.embed(features, {**calibration, **mended})

    def weights(self, calibration: Calibration, colour: float, textural: bool) -> Floats:
        """How much each axis counts. Each part of a vector has unit length."""
        return np.repeat(np.array([colour, 1 - colour], np.float32), COMPONENTS + 1)


@dataclass(frozen=True)
class Tinted(Graph):
    """Lets a query say how much colour matters."""

    space: Calibrated = Calibrated()
    colour: float = 1

    def colour_for(self, wanted: float | None) -> float:
        return self.colour if wanted is None else wanted

    def weights(self, query: Query, calibration: Calibration) -> Floats:
        colour = self.colour_for(query.colour)
        # Marks show the colours that are wanted, and the pattern carries them over to others.
        colour *= 0.65 if query.is_refined else 1
        return self.space.weights(calibration, colour, query.is_textural)

    def embedded(self, query: Query, calibration: Calibration) -> Query:
        embedded, looks = super().embedded(query, calibration), query.second_looks
        if query.spans is not None:  # An enlarged look is blurred, as a poor picture is.
            restored = self.space.restore(query.looks, calibration)
            both = np.vstack([embedded.looks, restored])
            return replace(embedded, looks=both, spans=np.tile(query.spans, 2))
        if looks is None or query.is_refined:
            return replace(embedded, second_looks=None)
        return replace(embedded, second_looks=lambda: self.space.restore(looks(), calibration))


class Texture(Method):
    name = "texture"
    title = "Texture"
    summary = "Surfaces and materials at any rotation. Adapts itself to the collection."
    recipe = f"v2 side={SIDE}"
    rankings: tuple[Ranking, ...] = (
        Tinted("colour", "Pattern and colour"),
        Tinted("pattern", "Pattern alone", colour=0),
    )
    colourless = "pattern"
    sample_size = 1500
    viewed_size = 800
    views: tuple[View, ...] = (
        views.closer,
        views.elsewhere,
        views.elsewhere,
        views.relit,
        views.handheld,
    )

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        return np.array([_features(picture.trimmed()) for picture in pictures], np.float32)


def describe_part(picture: Picture) -> tuple[Floats, float]:
    """The features and grain direction of a window or a look, at the scale at which it is given."""
    height, width = (max(STEP, side // STEP * STEP) for side in picture.pixels.shape[:2])
    if (height, width) != picture.pixels.shape[:2]:
        picture = picture.part(Box(0, 0, width, height))
    pooled = _pooled(np.ascontiguousarray(picture.pixels), picture)
    return np.concatenate(statistics(pooled), dtype=np.float32), grain_direction(pooled)


def whitening(calibration: Calibration, part: str) -> Whitening:
    return Whitening(*(calibration[f"{part}_{name}"] for name in Whitening._fields))


def _with_windows(sample: Sample) -> tuple[Floats, Floats]:
    """The texture features of images and windows together, with the viewed ones first."""
    parts = [sample, sample.windows] if sample.windows else [sample]
    rows = [p.features[: len(p.views)] for p in parts] + [p.features[len(p.views) :] for p in parts]
    return (
        np.concatenate([some[:, :LENGTH] for some in rows]),
        np.concatenate([part.views[..., :LENGTH] for part in parts]),
    )


def _features(picture: Picture) -> Floats:
    # Every shape gets about the area of the square, and so costs about the same.
    image = Image.fromarray(picture.pixels)
    scale = SIDE / np.sqrt(image.width * image.height)
    width, height = (STEP * round(side * scale / STEP) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.LANCZOS))
    return np.concatenate(statistics(_pooled(pixels, picture)))


def _pooled(pixels: Bytes, picture: Picture) -> Pooled:
    """The pooled maps of a picture's pixels, at a size that is a multiple of `STEP`."""
    weights = picture.weights(len(pixels) // CELL, pixels.shape[1] // CELL)
    if weights is not None:
        # The step from real pixels to filled ones is no texture, so its cells hardly count.
        weights = cv2.erode(weights, np.ones((3, 3), np.uint8)) + weights / 1000
    return TextureMaps.of(pixels).pool(weights)
