"""Noise, cells, colour and light: the parts from which the demo pictures are made."""

import cv2
import numpy as np
from PIL import ImageColor

from retrieval.imaging import Picture
from retrieval.texture.arrays import Floats, Integers


class Canvas:
    """A seeded source of (size, size) fields."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.random = np.random.default_rng(seed)
        self.y, self.x = np.indices((size, size), np.float32)

    def noise(self, width: float, height: float | None = None, octaves: int = 1) -> Floats:
        """Smooth noise with unit deviation, whose blobs are about `width` x `height` pixels."""
        total = np.zeros_like(self.x)
        for octave in range(octaves):
            shape = [
                int(self.size / max(side / 2**octave, 1)) + 2 for side in (height or width, width)
            ]
            coarse = self.random.standard_normal(shape, np.float32)
            total += 0.6**octave * cv2.resize(coarse, total.shape, interpolation=cv2.INTER_CUBIC)
        return total / total.std()

    def cells(self, spacing: float) -> tuple[Floats, Integers]:
        """For scattered points: each pixel's distance to the nearest, and that point's number."""
        empty = np.ones((self.size, self.size), np.uint8)
        grid = np.mgrid[0 : self.size : spacing, 0 : self.size : spacing].reshape(2, -1)
        points = (grid + self.random.random(grid.shape) * spacing).astype(int) % self.size
        empty[points[0], points[1]] = 0
        distances, labels = cv2.distanceTransformWithLabels(
            empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        return distances.astype(np.float32), labels.astype(np.int64)

    def shades(self, labels: Integers) -> Floats:
        """A random value from 0 to 1 for each label."""
        return self.random.random(labels.max() + 1, np.float32)[labels]


def borders(labels: Integers, width: int) -> Floats:
    """1 where two labels meet, softly falling to 0."""
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    edges = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, kernel) > 0
    return cv2.GaussianBlur(edges.astype(np.float32), (0, 0), width / 4).astype(np.float32)


def colour(values: Floats, *stops: str) -> Floats:
    """(H, W, 3): values from 0 to 1, along a ramp of CSS colours."""
    ramp = np.array([ImageColor.getrgb(stop) for stop in stops]).T
    table = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), plane) for plane in ramp]
    return np.array(table, np.float32).T[(255 * values.clip(0, 1)).astype(np.uint8)]


def lit(colours: Floats, heights: Floats) -> Floats:
    """Colours shaded as if the heights were lit from the upper left."""
    down, across = np.gradient(heights)
    return colours * (1 + 0.6 * np.tanh(down + across))[..., None]


def to_jpeg(colours: Floats) -> bytes:
    return Picture(colours.clip(0, 255).astype(np.uint8)).to_jpeg(quality=90)
