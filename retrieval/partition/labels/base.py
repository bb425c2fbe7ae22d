"""What the readers of label files share."""

import re
from typing import Any, NamedTuple

import shapely

from retrieval.errors import InvalidRequestError
from retrieval.imaging.ground import Ground, reproject
from retrieval.texture.arrays import Floats


class Label(NamedTuple):
    shape: Any
    """In the image's pixels."""
    number: int
    """0 where the file gives none."""
    name: str = ""
    colour: str = ""

    @classmethod
    def of(cls, shape: Any, number: int, name: object, colour: object) -> Label:
        """With a file's text made fit to be a name and a colour."""
        words = re.sub(r"[\x00-\x20]+", " ", str(name or "")).strip()[:100]
        is_colour = re.fullmatch(r"#[0-9a-fA-F]{6}", str(colour))
        return cls(shape, number, words, str(colour) if is_colour else "")

    @property
    def key(self) -> tuple[int, str]:
        return self.number, "" if self.number else self.name.casefold()


class Frame(NamedTuple):
    """The image that labels are for."""

    width: int
    height: int
    ground: Ground | None
    is_alone: bool = True
    """Whether the labels are for this image only, so that they may be given in its pixels."""

    def to_pixels(self, shapes: Any, crs: Any) -> Any:
        """Shapes in a coordinate system. Without one, they are in the image's own."""
        if not (ground := self.ground):
            if crs:
                raise InvalidRequestError(
                    "The labels are on a map, and the image has no georeference to place them by."
                )
            return shapes

        def moved(points: Floats) -> Floats:
            if crs and crs != ground.crs and len(points):
                points = reproject(points, crs, ground.crs)
            return ground.to_pixels(points)

        return shapely.transform(shapes, moved)
