"""Maps of an image's texture, whose weighted means describe any part of it.

Filtering is the costly step and happens once. Pooling the maps under different weights then serves
the whole image, a masked image, a window or a cell.

The offsets and gains here only bring each map to about unit range. They define the stored features,
so changing one needs a new `Texture.recipe`.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from retrieval.texture import steerable
from retrieval.texture.arrays import LUMA, Bytes, Floats
from retrieval.texture.patterns import histogram, pattern_codes

CELL = 4
STEP = 32
"""An image's sides must be multiples of this."""
TONE_FEATURES, COLOUR_FEATURES = 128, 48
_FINE_OCTAVES = 4
# Chosen on the labelled sets, with benchmarks.steps.
_CLUMPING_SIGMAS = (0.8, 1.8, 4)
_PATTERN_RADII, _PATTERN_SURROUNDS = (1.0, 2.5, 2.2, 2.0), (49, 49, 25, 13)


class Pooled(NamedTuple):
    octaves: Floats
    """(5, 34): the means of `steerable.responses`."""
    patterns: Floats
    """(4, 60): the shares of the local patterns at four radii."""
    traits: Floats
    products: Floats
    """The means of the cells' 18 traits, and of their products."""
    clumping: Floats
    """(3, 12): at three distances, the variance of each octave's strength and grain."""
    tone: Floats
    colour: Floats
    """Random ReLU features of the cells' traits; for colour, with and without the hue."""
    colour_bands: Floats
    """(4, 3, 3): at four scales, the products of the Lab planes' detail."""


@dataclass(frozen=True, eq=False)
class TextureMaps:
    octaves: list[Floats]
    patterns: list[Bytes]
    traits: Floats
    clumping: Floats
    tone: Floats
    colour: Floats
    colour_bands: list[Floats]

    @classmethod
    def of(cls, pixels: Bytes) -> Self:
        """The maps of (H, W, 3) sRGB pixels."""
        rgb = pixels.astype(np.float32)
        grey = rgb @ LUMA
        grid = len(grey) // CELL, grey.shape[1] // CELL
        octaves = [steerable.responses(bands) for bands in steerable.pyramid(grey)]
        local = np.array([_on_grid(o[steerable.LOCAL], grid) for o in octaves[:_FINE_OCTAVES]])
        traits = _traits(local, _resized(grey, grid))
        lab = cv2.cvtColor(_halved(rgb) / 255, cv2.COLOR_RGB2Lab)
        return cls(
            octaves=octaves,
            patterns=_patterns(grey),
            traits=traits,
            clumping=_clumping(local),
            tone=_random_features(traits, TONE_FEATURES),
            colour=_colour(_resized(lab, grid), traits),
            colour_bands=_colour_bands(lab),
        )

    def pool(self, weights: Floats | None = None) -> Pooled:
        """Means under (H / 4, W / 4) weights, not all zero. Without them, over the whole image."""
        grid = self.traits.shape[1:]
        given = np.ones(grid, np.float32) if weights is None else weights.astype(np.float32)

        @cache
        def shares(shape: tuple[int, ...]) -> Floats:
            scaled = _resized(given, shape)
            return scaled / scaled.sum()

        def mean(maps: Floats) -> Floats:
            flat = maps.reshape(-1, maps.shape[-2] * maps.shape[-1])
            return (flat @ shares(maps.shape[-2:]).ravel()).reshape(maps.shape[:-2])

        def products(maps: Floats) -> Floats:
            flat = maps.reshape(len(maps), -1)
            return (flat * shares(maps.shape[1:]).ravel()) @ flat.T

        return Pooled(
            octaves=np.array([mean(octave) for octave in self.octaves]),
            patterns=np.array(
                [histogram(codes, shares(codes.shape[1:])) for codes in self.patterns]
            ),
            traits=mean(self.traits),
            products=products(self.traits),
            clumping=mean(self.clumping),
            tone=mean(self.tone),
            colour=mean(self.colour),
            colour_bands=np.array([products(bands) for bands in self.colour_bands]),
        )


def _traits(local: Floats, grey: Floats) -> Floats:
    """(18, rows, columns): what each cell is like, in numbers near 1 that ignore rotation."""
    root, grain_x, grain_y, crossing, signed_power, power = local.swapaxes(0, 1)
    strengths = np.log(root * root + 0.2)
    strength = strengths.mean(axis=0, keepdims=True)
    traits = [
        3 * (strengths - strength),
        8 * np.sqrt(grain_x * grain_x + grain_y * grain_y) / root - 1,
        12 * crossing - 1,
        1.5 * signed_power / (power + 0.1),
        1.5 * (strength - 0.5),
        (grey[None] - 120) / 50,
    ]
    return np.concatenate(traits)


def _clumping(local: Floats) -> Floats:
    maps = local[:, :3].reshape(-1, *local.shape[2:])
    levels = [np.ascontiguousarray(maps.transpose(1, 2, 0))]
    levels += [cv2.GaussianBlur(levels[0], (0, 0), sigma) for sigma in _CLUMPING_SIGMAS]
    return np.square(np.diff(levels, axis=0)).transpose(0, 3, 1, 2).copy()


def _patterns(grey: Floats) -> list[Bytes]:
    smooth = cv2.GaussianBlur(grey, (5, 5), 0.8)
    half = _halved(smooth)
    quarter = _halved(cv2.GaussianBlur(half, (5, 5), 0.8))
    images = grey, smooth, half, quarter
    return list(map(pattern_codes, images, _PATTERN_RADII, _PATTERN_SURROUNDS, strict=True))


def _colour(lab: Floats, traits: Floats) -> Floats:
    tints = 1.5 * np.arcsinh(lab[..., 1:].transpose(2, 0, 1) / 8)
    both = [np.concatenate([part, traits[-2:]]) for part in (tints, 0 * tints)]
    return np.array([_random_features(maps, COLOUR_FEATURES) for maps in both])


def _colour_bands(lab: Floats) -> list[Floats]:
    bands = []
    for _ in range(4):
        smooth = cv2.GaussianBlur(lab, (5, 5), 1)
        bands.append((lab - smooth).transpose(2, 0, 1).copy())
        lab = _halved(smooth)
    return bands


def _random_features(maps: Floats, count: int) -> Floats:
    """Random ReLU features (after Rahimi and Recht, 2008). Their means are a soft histogram."""
    directions, offsets = _planes(len(maps), count)
    depths = directions @ maps.reshape(len(maps), -1)
    depths -= offsets
    return np.maximum(depths, 0, out=depths).reshape(count, *maps.shape[1:])


@cache
def _planes(dimensions: int, count: int) -> tuple[Floats, Floats]:
    # Stored features depend on these numbers, and only RandomState promises never to change them.
    draws = np.random.RandomState(0).standard_normal((count, dimensions + 1)).astype(np.float32)
    return draws[:, 1:] / np.float32(np.sqrt(dimensions)), 0.5 + 0.7 * draws[:, :1]


def _on_grid(maps: Floats, grid: tuple[int, ...]) -> Floats:
    return np.array([_resized(plane, grid) for plane in maps])


def _halved(image: Floats) -> Floats:
    return _resized(image, (len(image) // 2, image.shape[1] // 2))


def _resized(image: Floats, shape: tuple[int, ...]) -> Floats:
    method = cv2.INTER_AREA if shape[0] <= len(image) else cv2.INTER_LINEAR
    return cv2.resize(image, shape[::-1], interpolation=method)
