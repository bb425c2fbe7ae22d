"""EXIF orientation: from the pixels as they are stored to the picture as it is meant."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from retrieval.imaging.picture import Box

_SWAPPED, _BACKWARDS, _UPSIDE_DOWN = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)
_STEPS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Orientation:
    code: object = 1
    """The tag's value. One that means nothing counts as upright."""

    def size(self, width: int, height: int) -> tuple[int, int]:
        """A stored size as upright, or the other way round."""
        return (height, width) if self.code in _SWAPPED else (width, height)

    def upright(self, image: Image.Image) -> Image.Image:
        step = next((step for code, step in _STEPS.items() if code == self.code), None)
        return image if step is None else image.transpose(step)

    def upright_array(self, planes: NDArray[Any]) -> NDArray[Any]:
        """The same for (..., H, W) samples."""
        planes = planes.swapaxes(-1, -2) if self.code in _SWAPPED else planes
        if self.code in _UPSIDE_DOWN:
            planes = planes[..., ::-1, :]
        if self.code in _BACKWARDS:
            planes = planes[..., ::-1]
        return planes

    def stored(self, box: Box, width: int, height: int) -> Box:
        """Where a box of the upright image, which is `width` by `height`, is stored."""
        x = width - box.x - box.width if self.code in _BACKWARDS else box.x
        y = height - box.y - box.height if self.code in _UPSIDE_DOWN else box.y
        return Box(*self.size(x, y), *self.size(box.width, box.height))
