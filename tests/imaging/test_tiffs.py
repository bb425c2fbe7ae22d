"""Every photometric, layout and compression shows the same picture."""

from io import BytesIO

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from retrieval.imaging import read_picture
from tests.rasters import landscape

RGB = cv2.GaussianBlur(landscape()[180:276, 220:420], (0, 0), 1.5)
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
LAB, SOLID = cv2.cvtColor(RGB, cv2.COLOR_RGB2Lab), np.full_like(GREY, 255)
PLACED = [(33550, "d", 3, (2, 2, 0), True), (33922, "d", 6, (0, 0, 0, 5e5, 5e6, 0), True)]
STORED = {
    "rgb": (RGB, "rgb", []),
    "rgb and alpha": (np.dstack([RGB, SOLID]), "rgb", [2]),
    "rgb and another band": (np.dstack([RGB, 255 - GREY]), "rgb", [0]),
    "cmyk": (np.dstack([255 - RGB, 0 * GREY]), "separated", []),
    "cmyk and alpha": (np.dstack([255 - RGB, 0 * GREY, SOLID]), "separated", [2]),
    "grey": (GREY, "minisblack", []),
    "grey from white": (255 - GREY, "miniswhite", []),
    "grey from white and alpha": (np.dstack([255 - GREY, SOLID]), "miniswhite", [2]),
    "lab": (LAB, "icclab", []),
    "ycbcr": (np.asarray(Image.fromarray(RGB).convert("YCbCr")), "ycbcr", []),
}
COMPRESSIONS = "lzw packbits deflate lzma zstd jpeg jpeg2000 webp png jpegxl jpegxr lerc"


def assert_shows(wanted, samples, **options):
    tifffile.imwrite(file := BytesIO(), samples, **options)
    picture = read_picture(file)
    shown = picture.pixels if wanted.ndim == 3 else picture.pixels[..., 0]
    assert picture.valid is None
    if samples.dtype == np.uint8:
        assert np.abs(shown - wanted.astype(int)).mean() < 4
    else:  # Each band is stretched.
        for one, other in zip(cv2.split(shown), cv2.split(wanted), strict=True):
            assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("kind", STORED)
@pytest.mark.parametrize("bits", [8, 16])
def test_photometrics_in_both_layouts_with_and_without_a_place(kind, bits):
    samples, photometric, extra = STORED[kind]
    samples = samples.astype(np.uint16) * 257 if bits == 16 else samples
    wanted = GREY if kind.startswith("grey") else RGB
    for tags in ([], PLACED):
        options = {"photometric": photometric, "extrasamples": extra, "extratags": tags}
        options |= {"subsampling": (1, 1)} if kind == "ycbcr" else {}
        assert_shows(wanted, samples, **options)
        if samples.ndim == 3:
            assert_shows(wanted, np.moveaxis(samples, 2, 0), planarconfig="separate", **options)


@pytest.mark.parametrize("compression", [*COMPRESSIONS.split(), "aperio_jp2000_rgb"])
def test_compressions_in_strips_and_tiles(compression):
    for tile in (None, (64, 64)):
        assert_shows(RGB, RGB, photometric="rgb", compression=compression, tile=tile)


@pytest.mark.parametrize("writer", ["ome", "imagej"])
def test_three_pages_of_channels_are_one_colour_picture(writer):
    about = {"axes": "CYX", "mode": "composite"}
    planes = np.moveaxis(RGB, 2, 0)
    assert_shows(RGB, planes, photometric="minisblack", metadata=about, **{writer: True})


def test_three_slices_of_a_stack_are_not():
    slices = np.stack([GREY, 255 - GREY, SOLID])
    assert_shows(GREY, slices, imagej=True, metadata={"axes": "ZYX"})


def test_channels_take_their_declared_colours_and_need_no_list_of_pages():
    planes, about = np.moveaxis(RGB[..., ::-1], 2, 0), {"axes": "CYX"}
    colours = {"Channel": {"Color": [65535, 16711935, -16776961]}}
    assert_shows(RGB, planes, photometric="minisblack", ome=True, metadata=about | colours)
    tables = {"LUTs": [np.outer(tint, range(256)).astype(np.uint8) for tint in np.eye(3)[::-1]]}
    assert_shows(RGB, planes, imagej=True, truncate=True, metadata=about | tables)
    assert_shows(RGB[..., [2, 1, 2]], planes[:2], imagej=True, metadata=about)


def test_rare_samples():
    assert_shows(GREY, (GREY.astype(int) - 128).astype(np.int8))
    assert_shows(GREY, GREY.astype(np.uint32) << 24)
    assert_shows(GREY, GREY >> 2, bitspersample=6)
    multiplied = np.uint8(0.6 * np.dstack([RGB, SOLID]))
    assert_shows(RGB, multiplied, photometric="rgb", extrasamples=[1])


def test_aperios_ycbcr_and_an_ome_description_in_another_file():
    tile = imagecodecs.jpeg2k_encode(STORED["ycbcr"][0][:, :96], codecformat="j2k", mct=False)
    options = {"tile": (96, 96), "compression": 33003, "photometric": "rgb"}
    tifffile.imwrite(file := BytesIO(), iter([tile]), shape=(96, 96, 3), dtype="u1", **options)
    assert np.abs(read_picture(file).pixels - RGB[:, :96].astype(int)).mean() < 2
    companion = '<?xml version="1.0"?><OME><BinaryOnly MetadataFile="a.ome"/></OME>'
    assert_shows(RGB, RGB, description=companion, metadata=None)


def test_a_thumbnail_on_the_first_page_is_passed_over():
    with tifffile.TiffWriter(file := BytesIO()) as tiff:
        tiff.write(RGB[::8, ::8], subfiletype=1)
        tiff.write(RGB)
    assert (read_picture(file).pixels == RGB).all()
