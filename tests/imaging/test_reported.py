"""Imitations of the files in other tools' bug reports."""

import numpy as np
import pytest

from retrieval.imaging import open_raster, read_header, read_picture
from tests.samples import real_data

SIZES = {"zeiss-512.tif": 20e-9, "slide.svs": 5e-7, "angstrom.tif": 5e-11, "mars.tif": 5}
SIZES |= {f"{maker}.tif": 50e-9 for maker in ("tescan", "gatan", "hitachi", "jeol")}
MAPS = "ortho.jp2", "ortho-unnamed-bands.jp2", "gcps.tif", "world.jpg", "no-crs.tif"
PICTURES = "channels.ome.tif", "j2k-tiles.svs", "cmyk-16.tif", "land.jxl", "rgbn-chip.tif"


@pytest.mark.parametrize("name", SIZES)
def test_pixel_sizes(name):
    size = read_header(real_data("reported") / name).pixel_size
    assert size == pytest.approx(SIZES[name], rel=2e-3, abs=0)


@pytest.mark.parametrize("name", MAPS)
def test_places(name):
    with open_raster(real_data("reported") / name) as raster:
        assert raster.georeference.transform == pytest.approx((0.5, 0, 5e5, 0, -0.5, 53e5))


@pytest.mark.parametrize("name", PICTURES)
def test_pictures(name):
    picture, land = (read_picture(real_data("reported") / one) for one in (name, "land.png"))
    assert picture.valid is None
    assert np.abs(picture.pixels - land.pixels.astype(int)).mean() < 5
