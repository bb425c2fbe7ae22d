from io import BytesIO

import pytest

from retrieval.imaging import read_header
from retrieval.imaging.scale import scale_bar
from tests.micrographs import fei, tiff
from tests.rasters import geotiff, landscape
from tests.samples import encode, noise, write


def tagged(code, value, kind="s"):
    return tiff(noise(), extratags=[(code, kind, len(value), value, True)])


ZEISS = "0\r\n0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 12.5 nm\r\n"
OME = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}
FILES = {
    "FEI": (fei(noise(), 3.5e-9), 3.5e-9),
    "Zeiss": (tiff(noise(), extratags=[(34118, "s", 0, ZEISS, True)]), 12.5e-9),
    "Zeiss, not 1,024 wide": (
        tagged(34118, "0\r\n0\r\nAP_PIXEL_SIZE\r\nPixel Size = 1 nm\r\n"),
        8e-9,
    ),
    "Tescan": (tagged(50431, b"\x01\0Date=2026\nPixelSizeX=5.0e-008\n", "B"), 5e-8),
    "Gatan": (tiff(noise(), extratags=[(65003, "s", 0, "nm"), (65009, "d", 1, 0.4)]), 4e-10),
    "Aperio": (tiff(noise(), description="Aperio Image Library\n|MPP = 0.499|Left = 2"), 499e-9),
    "ImageJ, in ångströms": (
        tiff(noise(), imagej=True, resolution=(0.05, 0.05), metadata={"unit": "\\u00C5"}),
        2e-9,
    ),
    "OME": (tiff(noise(), ome=True, metadata=OME), 250e-9),
    "ImageJ": (
        tiff(noise(), imagej=True, resolution=(0.2, 0.2), metadata={"unit": "micron"}),
        5e-6,
    ),
    "slide scanner": (tiff(noise(), resolution=(40_000, 40_000), resolutionunit=3), 0.25e-6),
    "georeference": (geotiff(landscape()), 2),
    "ImageJ, not calibrated": (tiff(noise(), imagej=True), None),
    "scanner": (encode(noise(), "TIFF", dpi=(4800, 4800)), None),
    "camera": (encode(noise(), "JPEG", dpi=(72, 72)), None),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_pixel_size_is_read_and_placeholders_are_not(kind):
    data, metres = FILES[kind]
    assert read_header(BytesIO(data)).pixel_size == (metres and pytest.approx(metres, rel=2e-3))


def test_a_jeol_text_file_gives_the_size(tmp_path):
    text = b"$CM_FULL_SIZE 128 128\r\n$$SM_MICRON_BAR 40\r\n$$SM_MICRON_MARKER 2um\r\n"
    header = read_header(write(tmp_path, {"a.tif": tiff(noise()), "a.txt": text}) / "a.tif")
    assert header[3:] == (pytest.approx(5e-8), "its JEOL text file")


def test_a_scale_bar_has_a_round_length():
    assert scale_bar(2e-8, 1024) == (pytest.approx(250), "5 µm")
    assert scale_bar(2, 4000) == (1000, "2 km")
