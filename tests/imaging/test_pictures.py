"""Files that other viewers open."""

from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import PngImagePlugin

from retrieval.errors import UnreadableFileError
from retrieval.imaging import read_header, read_picture
from tests.rasters import landscape
from tests.samples import encode, noise

LAND = landscape()[:200, 100:400]


def test_jpeg_xl_and_a_png_with_long_metadata():
    (about := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    for data in (
        imagecodecs.jpegxl_encode(LAND.copy(), lossless=True),
        encode(LAND, pnginfo=about),
    ):
        assert (read_picture(BytesIO(data)).pixels == LAND).all()


def test_a_jpeg_that_is_cut_short_loses_only_the_rows_that_it_lacks():
    data = encode(noise(shape=(256, 256)), "JPEG")
    whole, unended, cut = (read_picture(BytesIO(data[:n])) for n in (None, -2, -len(data) // 10))
    assert (unended.pixels == whole.pixels).all()
    assert not unended.omissions
    assert 0.1 <= sum(cut.omissions.values()) < 0.2
    assert len(cut.pixels) > 200
    assert (cut.pixels == whole.pixels[: len(cut.pixels)]).all()


def test_a_swatch_on_a_transparent_canvas_is_its_opaque_twin():
    canvas = np.zeros((700, 900, 4), np.uint8)
    canvas[311:511, 87:387] = np.dstack([LAND, np.full((200, 300), 255)])
    swatch = read_picture(BytesIO(encode(canvas)))
    assert np.abs(np.subtract(swatch.source, (87, 311, 300, 200))).max() <= 4
    assert swatch.measures.coarseness == pytest.approx(
        read_picture(BytesIO(encode(LAND))).measures.coarseness, rel=0.1
    )


def test_a_raw_file_is_developed_and_its_preview_ignored():
    mosaic = np.full((200, 300), 4000, np.uint16)
    mosaic[::2, :150:2] = mosaic[1::2, 151::2] = 40_000  # red on the left, and blue on the right
    pattern = [(33421, "H", 2, (2, 2), True), (33422, "B", 4, (0, 1, 1, 2), True)]
    with tifffile.TiffWriter(file := BytesIO()) as dng:
        version = (50706, "B", 4, (1, 4, 0, 0), True)
        dng.write(LAND[:20, :30], subfiletype=1, subifds=1, extratags=[version])
        dng.write(mosaic, photometric="cfa", extratags=pattern)
    assert read_header(file)[:3] == ("RAW", 300, 200)
    pixels = read_picture(file).pixels
    assert (pixels[100, 50].argmax(), pixels[100, 250].argmax()) == (0, 2)


def test_a_raw_file_that_cannot_be_developed_is_called_so():
    with pytest.raises(UnreadableFileError, match="camera RAW"):
        read_header(BytesIO(b"FUJIFILMCCD-RAW " + bytes(500)))
