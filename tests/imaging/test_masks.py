from io import BytesIO

import numpy as np
import pytest

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box, read_picture
from retrieval.imaging.masks import area_of
from tests.micrographs import BAR, grains, tiff, with_bar
from tests.samples import encode

BOTTOM = [area_of(Box(2, 256, 253, BAR - 1), 256, 256 + BAR)]


def read(data, **options):
    return read_picture(BytesIO(data), **options)


def test_a_margin_is_cut_off_exactly():
    masked = read(encode(with_bar(grains(9), "500x")), ignore=BOTTOM)
    assert masked.valid is None
    assert np.array_equal(masked.pixels, read(encode(grains(9))).pixels)


@pytest.mark.parametrize("bands", [1, 3])
def test_a_bright_bar_does_not_set_the_contrast(bands):
    def saved(levels):
        return tiff(np.dstack([levels] * bands).squeeze(), np.uint16)

    dim = 20_000 + 8 * grains(9)
    masked = read(saved(with_bar(dim, "500x", 65535)), ignore=BOTTOM)
    assert np.abs(masked.pixels.astype(int) - read(saved(dim)).pixels).max() <= 1


def test_a_watermark_leaves_no_trace_even_in_a_crop():
    clean = grains(9, side=600)
    marked = clean.copy()
    marked[200:300, 250:400] = 255
    options = {
        "ignore": [area_of(Box(250, 200, 150, 100), 600, 600)],
        "crop": Box(90, 60, 500, 500),
    }
    ours, theirs = (read(encode(levels), **options) for levels in (marked, clean))
    assert 0.9 < ours.valid.mean() < 0.95
    assert np.abs(ours.pixels.astype(int) - theirs.pixels).max() <= 3


def test_a_crop_of_the_bar_is_refused():
    with pytest.raises(InvalidRequestError, match="ignored"):
        read(encode(with_bar(grains(9), "")), ignore=BOTTOM, crop=Box(0, 260, 30, 30))
