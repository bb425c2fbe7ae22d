"""The one path from a file to a picture, shared by indexing and by queries."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np
from PIL import Image

from retrieval.errors import InvalidRequestError
from retrieval.imaging import masks
from retrieval.imaging.bitmaps import decode, upright_size
from retrieval.imaging.opening import Source, as_file, opened
from retrieval.imaging.picture import Box, Picture
from retrieval.imaging.raster import PictureRaster, Raster, Rendering
from retrieval.imaging.scale import microscope_pixel_size, plausible

WORKING_SIDE = 256
MAX_SIDE = 16_384
_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}


class Header(NamedTuple):
    format: str
    width: int
    height: int
    pixel_size: float | None = None
    """Metres."""


def read_header(source: Source) -> Header:
    """A file's format, upright size and pixel size, without decoding it."""
    with as_file(source) as file, opened(file) as image:
        if isinstance(image, Raster):
            size = image.width, image.height
            return Header("TIFF", *size, _ground_pixel_size(image) or microscope_pixel_size(file))
        size = upright_size(image)
        is_tiff = image.format == "TIFF"
        return Header(str(image.format), *size, microscope_pixel_size(file) if is_tiff else None)


def check_whole(file: IO[bytes], format: str) -> None:
    """Refuse a file that was cut short. Only one that lacks its format's last bytes is decoded."""
    if ending := _ENDINGS.get(format):
        file.seek(-len(ending), os.SEEK_END)
        if file.read() != ending:
            read_picture(file, side=16)


def read_band_count(source: Source) -> int:
    """How many bands of a TIFF there are to choose from. 0 for an ordinary picture."""
    with opened(source) as image:
        return image.band_count if isinstance(image, Raster) else 0


def read_picture(
    source: Source,
    *,
    side: int = WORKING_SIDE,
    crop: Box | None = None,
    ignore: masks.Areas = (),
    for_display: bool = False,
) -> Picture:
    """Decode an image, or a box of it, shrunk until its shorter side is at most `side`.

    The areas to `ignore` do not count for contrast. Unless it is `for_display`, they are also cut
    off where they are margins, and count as no texture elsewhere.
    """
    with opened(source) as image:
        size = (image.width, image.height) if isinstance(image, Raster) else upright_size(image)
        hidden = () if for_display else ignore
        box = _part_to_read(crop, hidden, *size)
        scale = min(1, side / min(box[2:]), MAX_SIDE / max(box[2:]))
        if isinstance(image, Raster):
            image.ignore = ignore
            # Averaging does the bulk, and the same filter as for other formats does the rest.
            colour = Image.fromarray(image.read(box, _scaled(box, min(1, 3 * scale))))
        else:
            colour = decode(image, box, scale, ignore)
        shrunk = colour.resize(_scaled(box, scale), Image.Resampling.LANCZOS, reducing_gap=3)
    picture = replace(_to_picture(shrunk), box=box)
    if not hidden:
        return picture
    part = np.array([box.x, box.y, box.x + box.width, box.y + box.height]) / (size * 2)
    # Resampling has smeared what was there over a rim of pixels.
    return picture.only(masks.counted(hidden, picture.pixels.shape, part.tolist(), rim=2))


@contextmanager
def open_raster(
    source: Source, rendering: Rendering | None = None, ignore: masks.Areas = ()
) -> Iterator[Raster]:
    """An image at full size. A large TIFF is read as needed; other formats are decoded whole."""
    with opened(source, rendering) as image:
        if isinstance(image, Raster):
            raster = image
        elif rendering and rendering.bands:
            raise InvalidRequestError("Bands can be chosen only in a TIFF.")
        else:
            whole = Box(0, 0, *upright_size(image))
            raster = PictureRaster(_to_picture(decode(image, whole, 1, ignore)))
            image.close()
        raster.ignore = ignore
        yield raster


def _scaled(box: Box, scale: float) -> tuple[int, int]:
    return max(1, round(box.width * scale)), max(1, round(box.height * scale))


def _part_to_read(crop: Box | None, ignore: masks.Areas, width: int, height: int) -> Box:
    whole = Box(0, 0, width, height)
    if crop and not whole.holds(crop):
        raise InvalidRequestError(f"The crop does not lie inside the {width} x {height} image.")
    if part := (masks.without_margins(ignore, width, height) or whole).overlap(crop or whole):
        return part
    raise InvalidRequestError("The crop lies in an area that is ignored.")


def _ground_pixel_size(raster: Raster) -> float | None:
    if raster.georeference is None:
        return None
    from retrieval.imaging.ground import Ground

    ground = Ground(raster.georeference, raster.width, raster.height)
    centre = np.array([[raster.width], [raster.height]]) / 2
    return plausible(float(ground.pixel_areas(*centre).item()) ** 0.5)


def _to_picture(image: Image.Image) -> Picture:
    if image.mode != "RGBA":
        return Picture(np.asarray(image.convert("RGB")))
    picture = Picture.from_layers(np.asarray(image))
    if picture.valid is None:
        return picture
    shown = picture.pixels[picture.valid]
    if len(shown) and np.ptp(shown, axis=0).max() > 12:
        return picture
    # A drawing in one ink has no texture but its outline, so it is laid on contrasting paper.
    paper = Image.new("RGBA", image.size, "black" if len(shown) and shown.mean() > 160 else "white")
    return Picture(np.asarray(Image.alpha_composite(paper, image).convert("RGB")))
