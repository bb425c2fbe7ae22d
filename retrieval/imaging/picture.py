"""A decoded image, and the views of it that methods describe."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from retrieval.texture.arrays import Bytes, Floats, Mask
from retrieval.texture.measures import Measures, measure

MEASURED_SIDE = 128
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Box(NamedTuple):
    """A rectangle in pixels of the upright image, from its top left corner."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Bytes
    """(H, W, 3) sRGB, upright. Pixels that do not count hold the mean colour of the others."""
    valid: Mask | None = None
    """(H, W): which pixels count as texture. None when all do."""

    @cached_property
    def grey_square(self) -> Floats:
        """The central square's luminance, from 0 to 255, at 128 x 128."""
        height, width = self.pixels.shape[:2]
        side = min(height, width)
        top, left = (height - side) // 2, (width - side) // 2
        square = self.pixels[top : top + side, left : left + side]
        grey = Image.fromarray(square.astype(np.float32) @ _LUMA)
        resized = grey.resize((MEASURED_SIDE, MEASURED_SIDE), Image.Resampling.LANCZOS)
        # Rounding removes the resampler's ripple, which would give a flat image a direction.
        return np.round(np.asarray(resized) * 16) / 16

    @cached_property
    def measures(self) -> Measures:
        return measure(self.grey_square)

    def to_jpeg(self, quality: int) -> bytes:
        """The picture for display, without metadata, and at most four times as long as wide."""
        height, width = self.pixels.shape[:2]
        top, left = max(0, (height - 4 * width) // 2), max(0, (width - 4 * height) // 2)
        encoded = BytesIO()
        centre = self.pixels[top : height - top, left : width - left]
        Image.fromarray(centre).save(encoded, "JPEG", quality=quality)
        return encoded.getvalue()
