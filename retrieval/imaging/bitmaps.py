"""Decoding a box of an image that Pillow has opened, in little more memory than Pillow needs."""

import math
from io import BytesIO
from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from retrieval.errors import UnreadableFileError
from retrieval.imaging.bands import DecodedBands, Samples
from retrieval.imaging.colour import Converter, display_range, to_bytes, with_profile
from retrieval.imaging.damage import DAMAGED, damage_explained
from retrieval.imaging.masks import Areas, counted
from retrieval.imaging.orientation import Orientation
from retrieval.imaging.picture import Box

MISSING_ROWS = "missing rows"
"""The key in an image's `info` under which decoding notes their share."""
MAX_MISSING_SHARE = 0.25
_BLOCK = 8
_STRIP = 8_000_000
_SAMPLED_SIDE = 1000


def orientation_of(image: Image.Image) -> Orientation:
    if image.format == "TIFF":  # Pillow turns a TIFF by itself.
        return Orientation()
    # The base class's getexif reads the header alone; the PNG plugin's decodes the whole image.
    with damage_explained():
        return Orientation(Image.Image.getexif(image).get(ExifTags.Base.Orientation))


def upright_size(image: Image.Image) -> tuple[int, int]:
    return orientation_of(image).size(*image.size)


def decode(image: Image.Image, box: Box, scale: float, ignore: Areas = ()) -> Image.Image:
    """The box, upright and in sRGB, at no less than `scale` times its size."""
    return _decode(image, orientation_of(image), box, scale, ignore)


def omissions(image: Image.Image) -> dict[str, float]:
    """Of an image that has been decoded."""
    return {MISSING_ROWS: share} if (share := image.info.get(MISSING_ROWS)) else {}


class BitmapBands(DecodedBands):
    """For an image with sidecars, whose no-data value is one of its stored samples."""

    def __init__(self, image: Image.Image) -> None:
        super().__init__(str(image.format), image.size, self._stored)
        self._image, self.orientation = image, orientation_of(image)
        if image.mode == "P" and not image.has_transparency_data:
            with damage_explained():
                self.palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3).T

    def omissions(self) -> dict[str, float]:
        return omissions(self._image) if self._samples.size else {}

    def _stored(self) -> Samples:
        image = self._image
        with damage_explained():
            if self.palette is not None or image.mode.startswith(("I", "F")):
                return np.asarray(image)
            if _has_deep_colour(image):
                return cv2.merge(_deep_planes(image))
        return np.asarray(_decode(image, Orientation(), Box(0, 0, *image.size), 1, ()))


def _decode(
    image: Image.Image, orientation: Orientation, box: Box, scale: float, ignore: Areas
) -> Image.Image:
    width, height = orientation.size(*image.size)
    with damage_explained():
        drafted = image.draft(None, tuple(math.ceil(side * scale) for side in image.size))  # type: ignore[arg-type]
        shrunk = max(width, height) / max(drafted[1][2:]) if drafted else 1
        part = _shrunk(orientation.stored(box, width, height), shrunk, image.size)
        if _has_deep_colour(image):
            image = _from_deep_colour(image, orientation, ignore)
        image = _loaded(image)
        convert = Converter(image, lambda: _sample(image, orientation, ignore))
        reduction = int(1 / (2 * scale * shrunk)) if part.width * part.height > _STRIP else 1
        return orientation.upright(_converted(image, part, convert, max(reduction, 1)))


def _loaded(image: Any) -> Image.Image:
    file, size = getattr(image, "fp", None), image.size
    try:
        image.load()
    except OSError:
        if image.format not in ("JPEG", "MPO") or not file:
            raise
        mended, image.info[MISSING_ROWS] = _without_missing_rows(file, size)
        return mended
    return image


def _without_missing_rows(file: IO[bytes], size: tuple[int, int]) -> tuple[Image.Image, float]:
    """A JPEG that was cut short, and the share of its rows that it lacks. Those are transparent."""
    file.seek(0)
    image = Image.open(BytesIO(file.read() + b"\xff\xd9"), formats=["JPEG"])
    width = image.width
    image.draft(None, size)
    # The decoder leaves what it lacks mid-grey, and garbles the row of blocks where the data ends.
    last_column = np.atleast_3d(np.asarray(image.crop((image.width - 1, 0, *image.size))))
    is_filled = np.isin(last_column[::-1], range(126, 130))
    filled = int(is_filled.all(axis=(1, 2)).cumprod().sum())
    if filled > MAX_MISSING_SHARE * image.height:
        raise UnreadableFileError(
            f"The file is cut short: it lacks {filled / image.height:.0%} of its rows."
        )
    if not filled:
        return image, 0
    missing = filled + math.ceil(_BLOCK * image.width / width)
    colours = with_profile(image, image.info.pop("icc_profile", None)).convert("RGBA")
    colours.paste((0, 0, 0, 0), (0, image.height - missing, *image.size))
    return colours, missing / image.height


def _shrunk(box: Box, factor: float, size: tuple[int, int]) -> Box:
    """The whole pixels that lie inside a box, in an image that was decoded at a reduced size."""
    x, y = (
        min(math.ceil(start / factor), side - 1) for start, side in zip(box[:2], size, strict=True)
    )
    right, bottom = int((box.x + box.width) / factor), int((box.y + box.height) / factor)
    return Box(x, y, max(right - x, 1), max(bottom - y, 1))


def _converted(image: Image.Image, box: Box, convert: Converter, reduction: int) -> Image.Image:
    """A box in sRGB and reduced, strip by strip, so that there is never a second full-size copy."""
    rows, strips = reduction * max(1, _STRIP // (box.width * reduction)), []
    for top in range(box.y, box.y + box.height, rows):
        corners = box.x, top, box.x + box.width, min(top + rows, box.y + box.height)
        strip = convert(image if corners == (0, 0, *image.size) else image.crop(corners))
        strips.append(strip.reduce(reduction) if reduction > 1 else strip)
    if len(strips) == 1 and reduction == 1:
        return strips[0]
    joined = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number in reversed(range(len(strips))):
        joined.paste(strips.pop(), (0, number * rows // reduction))
    # The last row and column may stand for fewer pixels than the others.
    exact = 0, 0, box.width / reduction, box.height / reduction
    return joined.resize(joined.size, Image.Resampling.LANCZOS, exact) if reduction > 1 else joined


def _sample(image: Image.Image, orientation: Orientation, ignore: Areas) -> Any:
    """Some of a one-band image's values, from outside the areas to ignore."""
    size = min(image.width, _SAMPLED_SIDE), min(image.height, _SAMPLED_SIDE)
    values = np.asarray(orientation.upright(image.resize(size, Image.Resampling.NEAREST)))
    return values[counted(ignore, values.shape)]


def _has_deep_colour(image: Any) -> bool:
    """Pillow keeps only the top 8 bits of these, in which 12-bit data is nearly black."""
    if image.format == "PNG":
        return str(image.tile[0].args) in ("RGB;16B", "RGBA;16B", "LA;16B")
    return (
        image.format == "PPM"
        and image.mode == "RGB"
        and image.tile[0].codec_name == "ppm"
        and image.tile[0].args[-1] > 255
    )


def _deep_planes(image: Any) -> list[Samples]:
    image.fp.seek(0)
    samples = cv2.imdecode(np.frombuffer(image.fp.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise UnreadableFileError(DAMAGED)
    blue, green, red, *alpha = cv2.split(samples)
    return [red, green, blue, *alpha]


def _from_deep_colour(image: Any, orientation: Orientation, ignore: Areas) -> Image.Image:
    planes = _deep_planes(image)
    colours, alpha = planes[:3], planes[3:]
    some = np.array([_sample(Image.fromarray(p), orientation, ignore) for p in (*colours, *alpha)])
    ranges = display_range(some[:3, some[3] > 32767] if alpha else some)
    planes = [to_bytes(plane, *ends) for plane, ends in zip(colours, ranges, strict=True)]
    flat = Image.fromarray(cv2.merge(planes + [to_bytes(plane, 0, 65535) for plane in alpha]))
    flat.info["icc_profile"] = image.info.get("icc_profile")
    return flat
