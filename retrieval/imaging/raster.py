"""Images that are read by region: any size, any bands, with their place on the Earth."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging.masks import Areas
from retrieval.imaging.picture import Box, Picture
from retrieval.texture.arrays import Bytes, Floats


class Georeference(NamedTuple):
    crs: str
    """Well-known text, which also serves a system that has no EPSG code."""
    transform: tuple[float, ...]
    """a to f, where x = a column + b row + c and y = d column + e row + f."""


@dataclass(frozen=True)
class Rendering:
    """How a raster's samples become colours. What is left empty is chosen from the file."""

    bands: tuple[int, ...] = ()
    """One band, or three for red, green and blue, numbered from 1."""
    ranges: tuple[tuple[float, float], ...] = ()
    """For each band, the samples that become black and white."""


class Raster(ABC):
    format = ""
    width: int
    height: int
    band_count: int = 3
    depth: str = "uint8"
    georeference: Georeference | None = None
    rendering = Rendering()
    ignore: Areas = ()
    """What is left out when the contrast is chosen, and of a partition."""

    @abstractmethod
    def read(self, box: Box, size: tuple[int, int] | None = None) -> Bytes:
        """A box as (H, W, 4) RGBA, averaged down to `size` (W, H). Alpha is 0 without data."""

    @property
    def hidden_bands(self) -> list[int]:
        """The bands that hold measurements and are not shown, numbered from 1."""
        return []

    @property
    def omissions(self) -> dict[str, float]:
        """The shares that are left out though the file does not say so, by their cause."""
        return {}

    def read_band(self, band: int, box: Box) -> Floats:
        """One of the hidden bands as it is stored, with 0 where it has no data."""
        raise IndexError(band)

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)


def check_inside(x: int, y: int, width: int, height: int) -> None:
    if not (0 <= x < width and 0 <= y < height):
        raise InvalidRequestError(f"{x},{y} is outside the {width} x {height} image.")


class PictureRaster(Raster):
    """A decoded picture, held in memory."""

    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self.height, self.width = picture.pixels.shape[:2]

    @property
    def omissions(self) -> dict[str, float]:
        return dict(self._picture.omissions)

    def read(self, box: Box, size: tuple[int, int] | None = None) -> Bytes:
        layers = cv2.cvtColor(self._picture.pixels[box.slices], cv2.COLOR_RGB2RGBA)
        if self._picture.valid is not None:
            layers[..., 3] = np.uint8(255) * self._picture.valid[box.slices]
        return cv2.resize(layers, size, interpolation=cv2.INTER_AREA) if size else layers
