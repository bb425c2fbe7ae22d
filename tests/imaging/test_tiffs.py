"""Every photometric, layout and compression shows the same picture."""

from io import BytesIO

import cv2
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
