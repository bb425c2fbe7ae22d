"""Sedghi, Amirani and Fakheri (2010): wavelet statistics of nine tiles, and shape moments.

Features are 15 shape numbers, then (9 tiles, 3 Lab planes, deviation and energy, 20 bands).
An index vector is the 15 shape numbers, the tiles' weighted sum, then the nine tiles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from retrieval.imaging import Picture
from retrieval.methods.base import Calibration, Method, Ranking, Sample, Space
from retrieval.texture import tiles
from retrieval.texture.arrays import Bytes, Floats, Integers
from retrieval.texture.dual_tree import dual_tree, lowpass_bands
from retrieval.texture.edges import edge_image
from retrieval.texture.moments import contour_moments, invariant_moment

SIDE = 256
SHAPE = 15
BANDS = 20
# Chosen on the Corel photographs, with benchmarks.papers.
COMPONENTS = 48
COLOUR_EMPHASIS = 3
SHAPE_WEIGHT = 0.01
_MIN_DEVIATION, _LOG_OFFSET = 0.002, 0.03


@dataclass(frozen=True)
class Lightness(Space):
    """The paper's features: the grey plane's statistics, as they are."""

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        return _vectors(features, _tile_features(features)[..., : 2 * BANDS])


@dataclass(frozen=True)
class Normalised(Space):
    """Logarithms of all three planes' statistics, whitened over the collection's tiles."""

    def fit(self, sample: Sample) -> Calibration:
        logs = np.concatenate(_logs(sample.features)).astype(np.float64)
        emphasis = np.ones((3, 2 * BANDS))
        emphasis[:, -2:] = COLOUR_EMPHASIS  # The low-pass energies are the tile's mean colour.
        scale = emphasis.ravel() / (logs.std(axis=0) + _MIN_DEVIATION)
        variances, axes = np.linalg.eigh(np.cov(logs * scale, rowvar=False))
        whitening = axes[:, -COMPONENTS:] / np.sqrt(variances[-COMPONENTS:] + 1)
        return {"mean": logs.mean(axis=0), "projection": scale[:, None] * whitening}

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        whitened = np.tanh((_logs(features) - calibration["mean"]) @ calibration["projection"])
        vectors = _vectors(features, whitened)
        parts = vectors[:, SHAPE:].reshape(len(vectors), 10, COMPONENTS)
        # Canberra distance is erratic around zero, so each unit vector is moved well away from it.
        parts = 2 + parts / (np.linalg.norm(parts, axis=2, keepdims=True) + 1e-6)
        vectors[:, SHAPE:] = parts.reshape(len(vectors), -1)
        return vectors


@dataclass(frozen=True)
class Summed(Ranking):
    """Canberra distance between the tiles' weighted sums (Eq. 5), and between the shapes."""

    shape_weight: float = 1

    def score(self, query: Floats, vectors: Floats) -> Floats:
        end = SHAPE + (len(query) - SHAPE) // 10
        return self._with_shape(tiles.canberra_to_rows(query, vectors, SHAPE, end), query, vectors)

    def _with_shape(self, distances: Floats, query: Floats, vectors: Floats) -> Floats:
        shapes = tiles.canberra_to_rows(query, vectors, 0, SHAPE)
        return 1 / (1 + distances + self.shape_weight * shapes)


@dataclass(frozen=True)
class TileMatching(Summed):
    """The summed vector's candidates, ordered by matching their tiles to the query's (Eq. 1)."""

    shortlist: ClassVar[int] = 4000
    matches_tiles = True

    def rescore(self, query: Floats, vectors: Floats) -> Floats:
        distances = tiles.matched_distances(_tiles(query), _tiles(vectors))
        return self._with_shape(distances, query, vectors)

    def tile_pairs(self, query: Floats, target: Floats) -> Integers:
        return tiles.match_tiles(_tiles(query), _tiles(target))[0]


class DtcwtShape(Method):
    name = "dtcwt-shape"
    title = "Wavelets and shape"
    summary = "Colour, texture and layout of upright photographs, after Sedghi and others."
    recipe = f"v1 side={SIDE} levels=3 planes=lab"
    colourless = "paper-tiles"
    sample_size = 300
    rankings = (
        TileMatching("tiles", "Matched tiles", Normalised("normalised"), SHAPE_WEIGHT),
        Summed("summed", "Summed tiles", Normalised("normalised"), SHAPE_WEIGHT),
        # The paper states no weight for shape. Eq. 1 sums nine tile distances where we average
        # them, so 1/9 keeps shape level with one tile.
        TileMatching("paper-tiles", "Matched tiles, as published", Lightness("paper"), 1 / 9),
        Summed("paper-summed", "Summed tiles, as published", Lightness("paper"), 1 / 9),
    )

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        resized = (picture.resized(SIDE) for picture in pictures)
        return np.array([np.append(shape_features(v), _textures(v)) for v in resized], np.float32)


def shape_features(pixels: Bytes) -> Floats:
    small = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    planes = cv2.split(small.astype(np.float32) / 255)
    return np.ravel([[*contour_moments(edge_image(p)), invariant_moment(p)] for p in planes])


def band_statistics(tile: Floats) -> Floats:
    """Eq. 2-4: the deviations, then the mean magnitudes, of 18 detail and 2 low-pass bands."""
    pyramid = dual_tree(tile)
    levels = [np.abs(bands) for bands in [*pyramid.highpasses, lowpass_bands(pyramid.lowpass)]]
    moments = [cv2.meanStdDev(band) for level in levels for band in level]
    return np.reshape(moments, (BANDS, 2)).T[::-1].astype(np.float32).ravel()


def _textures(pixels: Bytes) -> Floats:
    planes = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32))
    by_plane = [[band_statistics(tile) for tile in tiles.tiles(plane)] for plane in planes]
    return np.swapaxes(by_plane, 0, 1)


def _tile_features(features: Floats) -> Floats:
    return features[:, SHAPE:].reshape(len(features), 9, -1)


def _logs(features: Floats) -> Floats:
    return np.log(_tile_features(features) + _LOG_OFFSET)


def _vectors(features: Floats, per_tile: Floats) -> Floats:
    parts = [features[:, :SHAPE], tiles.WEIGHTS @ per_tile, per_tile.reshape(len(features), -1)]
    return np.hstack(parts, dtype=np.float32)


def _tiles(vectors: Floats) -> Floats:
    parts = vectors[..., SHAPE:].reshape(*vectors.shape[:-1], 10, -1)
    return np.ascontiguousarray(parts[..., 1:, :])
