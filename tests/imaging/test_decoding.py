import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Box, read_header, read_picture
from tests.samples import encode, grating, noise, real_data, truncated_jpeg

LINES = grating(30, 40, (120, 200))


def decode(data, **options):
    return read_picture(BytesIO(data), **options)


def assert_shows(picture, levels, tolerance=2):
    assert picture.pixels.shape[:2] == levels.shape
    assert np.abs(picture.pixels[..., 1] - levels).mean() < tolerance


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "JPEG2000", "PPM"]
)
def test_each_format_gives_the_same_pixels(format):
    assert_shows(decode(encode(LINES, format)), LINES)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_orientation_applies_to_pixels_size_and_crop(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encode(np.rot90(LINES), format, exif=exif)
    assert read_header(BytesIO(data))[1:3] == (200, 120)
    assert_shows(decode(data), LINES)
    assert_shows(decode(data, crop=Box(150, 10, 50, 30)), LINES[10:40, 150:])


def test_a_crop_of_a_large_jpeg_shows_the_right_place():
    levels = np.zeros((2000, 3000))
    levels[800:1600, 1600:2800] = 200
    found = decode(encode(levels, "JPEG"), crop=Box(1600, 800, 1200, 800))
    assert_shows(found, np.full((256, 384), 200))


def test_a_crop_must_lie_inside():
    with pytest.raises(InvalidRequestError, match="200 x 120"):
        decode(encode(LINES), crop=Box(150, 0, 51, 10))


@pytest.mark.parametrize(
    "samples",
    [(LINES * 257).astype(np.uint16), (LINES * 16.06).astype(np.uint16), LINES / 255],
    ids=["16-bit", "12-in-16-bit", "float"],
)
def test_deep_grey_matches_its_8_bit_twin(samples):
    assert_shows(decode(encode(Image.fromarray(samples), "TIFF")), LINES)


def test_a_narrow_range_is_stretched_and_nan_is_masked():
    samples = 30_000 + LINES
    samples[:10] = np.nan
    found = decode(encode(Image.fromarray(samples), "TIFF"), keeps_canvas=True)
    assert (found.pixels.min(), found.pixels.max()) == (0, 255)
    assert found.valid.tolist() == np.isfinite(samples).tolist()


def test_what_lies_under_transparency_does_not_count():
    alpha = np.where(np.arange(200) < 80, 0, 255) * np.ones((120, 1))
    first, second = (
        decode(encode(np.dstack([np.where(alpha, LINES, noise(seed, LINES.shape)), alpha])))
        for seed in (1, 2)
    )
    assert np.array_equal(first.pixels, second.pixels)
    assert (first.valid, first.source.x) == (None, 80)


def test_a_black_drawing_on_transparency_keeps_its_lines():
    drawing = np.dstack([np.zeros((128, 128, 3)), 255 * (grating(60) > 128)])
    assert decode(encode(drawing)).measures.orientation == pytest.approx(60, abs=1)


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"gXYZ", b"rXYZ").replace(b"temp", b"gXYZ")
    found = decode(encode(Image.new("RGB", (8, 8), "red"), icc_profile=swapped))
    assert found.pixels[0, 0].tolist() == pytest.approx([0, 255, 0], abs=3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"plain text", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (truncated_jpeg(), "cut short"),
    ],
    ids=["text", "postscript", "truncated"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        decode(data)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encode(LINES))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UnreadableFileError, match="500 megapixels"):
        read_header(BytesIO(data))


def test_real_photographs_in_all_eight_orientations_agree():
    paths = sorted(real_data("formats/exif-orientation").glob("Landscape_[1-8].jpg"))
    upright, *others = (read_picture(path) for path in paths)
    assert len(others) == 7
    for other in others:
        assert_shows(other, upright.pixels[..., 1].astype(float), tolerance=4)
