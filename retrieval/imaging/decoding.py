"""The one path from a file to a picture, shared by indexing and by queries."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, NamedTuple

import cv2
import numpy as np
from PIL import Image

from retrieval.errors import InvalidRequestError
from retrieval.imaging import bitmaps, masks
from retrieval.imaging.bitmaps import MISSING_ROWS, decode, upright_size
from retrieval.imaging.opening import Accompanied, Source, accompanied, opened
from retrieval.imaging.picture import Box, Picture
from retrieval.imaging.raster import PictureRaster, Raster, Rendering
from retrieval.imaging.scale import plausible

WORKING_SIDE = 256
MAX_SIDE = 16_384
GEOREFERENCE = "its georeference"
_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}


class Header(NamedTuple):
    format: str
    width: int
    height: int
    pixel_size: float | None = None
    """Metres."""
    scale_source: str = ""
    """Where that was read, in words that can follow "from"."""


def read_header(source: Source) -> Header:
    """A file's format, upright size and pixel size, without decoding it."""
    with accompanied(source) as given, opened(given) as image:
        width, height = _size(image)
        return Header(str(image.format), width, height, *_scale(image, given))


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
    keeps_canvas: bool = False,
) -> Picture:
    """Decode an image, or a box of it, shrunk until its shorter side is at most `side`.

    The areas to `ignore` do not count for contrast. Unless it is `for_display`, they are also cut
    off where they are margins, and count as no texture elsewhere. Transparent margins are cut off
    too, but not those of a map, and not with `keeps_canvas`.
    """
    hidden = () if for_display else ignore
    with accompanied(source) as given:
        with opened(given) as image:
            size, is_map = _size(image), isinstance(image, Raster) and image.georeference
            picture = _read(image, _part_to_read(crop, hidden, *size), side, ignore)
        if not (for_display or keeps_canvas or is_map) and (part := _opaque_part(picture)):
            with opened(given) as image:  # A JPEG is decoded for one scale only.
                picture = _read(image, part, side, ignore)
    if not hidden:
        return picture
    x, y, width, height = picture.source
    shown = np.array([x, y, x + width, y + height]) / (size * 2)
    # Resampling has smeared what was there over a rim of pixels.
    return picture.only(masks.counted(hidden, picture.pixels.shape, shown.tolist(), rim=2))


@contextmanager
def open_raster(
    source: Source, rendering: Rendering | None = None, ignore: masks.Areas = ()
) -> Iterator[Raster]:
    """An image at full size. A large TIFF is read as needed; other formats are decoded whole."""
    with opened(source, rendering) as image:
        if isinstance(image, Raster):
            raster = image
        elif rendering and rendering.bands:
            raise InvalidRequestError("Bands can be chosen only in a TIFF or a JPEG 2000.")
        else:
            picture = _to_picture(decode(image, Box(0, 0, *upright_size(image)), 1, ignore))
            raster = PictureRaster(replace(picture, omissions=_omissions(image)))
            image.close()
        raster.ignore = ignore
        yield raster


def omissions_in_words(omissions: Mapping[str, float]) -> list[str]:
    sentences = {
        "collar": "A plain border around the map, {:.0%} of the image, is left out as no data.",
        MISSING_ROWS: "The file is cut short. The last {:.0%} of its rows are left out.",
    }
    return [sentences[cause].format(max(share, 0.01)) for cause, share in omissions.items()]


def _size(image: Image.Image | Raster) -> tuple[int, int]:
    return (image.width, image.height) if isinstance(image, Raster) else upright_size(image)


def _read(image: Image.Image | Raster, box: Box, side: int, ignore: masks.Areas) -> Picture:
    scale = min(1, side / min(box[2:]), MAX_SIDE / max(box[2:]))
    if isinstance(image, Raster):
        image.ignore = ignore
        # Averaging does the bulk, and the same filter as for other formats does the rest.
        colour = Image.fromarray(image.read(box, _scaled(box, min(1, 3 * scale))))
    else:
        colour = decode(image, box, scale, ignore)
    shrunk = colour.resize(_scaled(box, scale), Image.Resampling.LANCZOS, reducing_gap=3)
    return replace(_to_picture(shrunk), box=box, omissions=_omissions(image))


def _omissions(image: Image.Image | Raster) -> dict[str, float]:
    return image.omissions if isinstance(image, Raster) else bitmaps.omissions(image)


def _opaque_part(picture: Picture) -> Box | None:
    """In the file's pixels, if it has transparent margins."""
    if picture.valid is None or not picture.valid.any():
        return None
    bounds = Box(*cv2.boundingRect(picture.valid.astype(np.uint8)))
    return picture.part(bounds).source if bounds[2:] != picture.valid.shape[::-1] else None


def _scaled(box: Box, scale: float) -> tuple[int, int]:
    return max(1, round(box.width * scale)), max(1, round(box.height * scale))


def _part_to_read(crop: Box | None, ignore: masks.Areas, width: int, height: int) -> Box:
    whole = Box(0, 0, width, height)
    if crop and not whole.holds(crop):
        raise InvalidRequestError(f"The crop does not lie inside the {width} x {height} image.")
    if part := (masks.without_margins(ignore, width, height) or whole).overlap(crop or whole):
        return part
    raise InvalidRequestError("The crop lies in an area that is ignored.")


def _scale(image: Image.Image | Raster, given: Accompanied) -> tuple[float | None, str]:
    (width, height), extras = _size(image), given.extras
    if isinstance(image, Raster) and image.georeference:
        from retrieval.imaging.ground import Ground

        ground = Ground(image.georeference, width, height)
        area = ground.pixel_areas(np.array([width / 2]), np.array([height / 2])).item()
        if ground.has_unit and (size := plausible(area**0.5)):
            return size, GEOREFERENCE
    if extras.pixel_size:
        resized = (extras.stated_width or width) / width
        return extras.pixel_size * resized, f"its {extras.instrument} text file"
    if image.format != "TIFF":
        return None, ""
    from retrieval.imaging import microscopes, tiffs

    with tiffs.open_tiff(given.file) as tiff:
        return microscopes.pixel_size(tiff)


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
