"""A decoded image, and the parts and sizes of it that methods describe."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from retrieval.texture.arrays import LUMA, Bytes, Floats, Mask
from retrieval.texture.grain import Grain, evenly_lit, grain
from retrieval.texture.measures import Measures, RadonMeasures, coarseness, radon_measures

MEASURED_SIDE = 128
MAX_GRAIN_SIDE = 256
MAX_ASPECT = 4
BOX_PATTERN = "^[0-9]{1,7}(,[0-9]{1,7}){3}$"


class Box(NamedTuple):
    """A rectangle in pixels of the upright image, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Box:
        """From text that fits `BOX_PATTERN`."""
        return cls(*map(int, text.split(",")))

    def holds(self, other: Box) -> bool:
        return self.overlap(other) == other

    def overlap(self, other: Box) -> Box | None:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return (self.width * self.height) ** 0.5

    @property
    def slices(self) -> tuple[slice, slice]:
        return np.s_[self.y : self.y + self.height, self.x : self.x + self.width]


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Bytes
    """(H, W, 3) sRGB, upright. Pixels that do not count hold the mean colour of the others."""
    valid: Mask | None = None
    """(H, W): which pixels count as texture. None when all do."""
    box: Box | None = None
    """The part of its file that it shows, if it was read from one."""
    omissions: Mapping[str, float] = field(default_factory=dict)
    """`Raster.omissions` of that file."""

    @classmethod
    def from_layers(cls, layers: Bytes) -> Picture:
        """From (H, W, 4) RGBA. Pixels that are more than half transparent do not count."""
        return cls(layers[..., :3].copy()).only(layers[..., 3] >= 128)

    def only(self, valid: Mask) -> Picture:
        """With no other pixels counting than these."""
        if valid.all():
            return self
        valid, pixels = valid if self.valid is None else valid & self.valid, self.pixels.copy()
        mean = cv2.mean(pixels, valid.view(np.uint8))[:3] if valid.any() else 255
        pixels[~valid] = np.rint(mean)
        return replace(self, pixels=pixels, valid=valid)

    @property
    def source(self) -> Box:
        return self.box or Box(0, 0, *self.pixels.shape[1::-1])

    @cached_property
    def grey_square(self) -> Floats:
        """The central square's luminance, from 0 to 255, at 128 x 128."""
        grey = Image.fromarray(self.trimmed(1).pixels.astype(np.float32) @ LUMA)
        resized = grey.resize((MEASURED_SIDE, MEASURED_SIDE), Image.Resampling.LANCZOS)
        # Rounding removes the resampler's ripple, which would give a flat image a direction.
        return np.round(np.asarray(resized) * 16) / 16

    @cached_property
    def grain(self) -> Grain:
        """Of the central square, seen at up to 256 pixels."""
        square = self.trimmed(1)
        square = square.scaled(min(1, MAX_GRAIN_SIDE / len(square.pixels)))
        return grain(square.pixels.astype(np.float32) @ LUMA, square.valid)

    @cached_property
    def radon_measures(self) -> RadonMeasures:
        return radon_measures(self.grey_square)

    @cached_property
    def measures(self) -> Measures:
        orientation, directionality, rose = self.grain
        even = evenly_lit(self.grey_square) if rose.any() else np.zeros_like(self.grey_square)
        regularity = radon_measures(even).regularity
        return Measures(orientation, directionality, regularity, coarseness(even), rose)

    @cached_property
    def sha256(self) -> str:
        """The hash of the pixels."""
        return hashlib.sha256(self.pixels.tobytes()).hexdigest()

    @property
    def pixel_hash(self) -> int:
        """A 60-bit hash of the pixels, which decides whether it joins the calibration sample."""
        return int(self.sha256[:15], 16)

    def trimmed(self, aspect: float = MAX_ASPECT) -> Picture:
        """The centre, no more than `aspect` times as long as it is wide."""
        height, width = self.pixels.shape[:2]
        rows, columns = min(height, round(aspect * width)), min(width, round(aspect * height))
        return self.part(Box((width - columns) // 2, (height - rows) // 2, columns, rows))

    def part(self, box: Box) -> Picture:
        """A box of this picture's own pixels."""
        (height, width), source = self.pixels.shape[:2], self.source
        x, y = source.width / width, source.height / height
        left, top = int(source.x + box.x * x), int(source.y + box.y * y)
        in_file = Box(left, top, max(1, int(box.width * x)), max(1, int(box.height * y)))
        valid = None if self.valid is None else self.valid[box.slices]
        return Picture(self.pixels[box.slices], valid, in_file)

    def scaled(self, factor: float) -> Picture:
        if factor == 1:
            return self
        image = Image.fromarray(self.pixels)
        size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
        valid = None if self.valid is None else np.asarray(Image.fromarray(self.valid).resize(size))
        return Picture(np.asarray(image.resize(size, Image.Resampling.LANCZOS)), valid, self.source)

    def weights(self, rows: int, columns: int) -> Floats | None:
        """The valid share of each cell of a grid. None if all pixels count, or none does."""
        if self.valid is None or not self.valid.any():
            return None
        valid = Image.fromarray(self.valid.astype(np.float32))
        return np.asarray(valid.resize((columns, rows), Image.Resampling.BOX))

    def resized(self, side: int) -> Bytes:
        """The trimmed pixels, scaled until the shorter side is `side`."""
        return self.trimmed().scaled(side / min(self.pixels.shape[:2])).pixels

    def to_jpeg(self, quality: int) -> bytes:
        """The picture for display, without metadata."""
        encoded = BytesIO()
        Image.fromarray(self.pixels).save(encoded, "JPEG", quality=quality)
        return encoded.getvalue()
