from io import BytesIO

import numpy as np
import pytest
import rasterio

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import open_raster, read_band_count, read_header, read_picture
from retrieval.imaging.raster import Rendering
from tests.rasters import UTM, geotiff, landscape
from tests.samples import real_data


def layers(data, rendering=None):
    with open_raster(BytesIO(data), rendering) as raster:
        return raster.read(raster.box)


def test_chosen_bands_are_shown_and_stretched():
    cube = np.dstack([np.zeros_like(landscape()), landscape()]).astype(np.uint16) * 9 + 5000
    assert read_band_count(BytesIO(geotiff(cube))) == 6
    shown = layers(geotiff(cube), Rendering((6, 5, 4)))
    assert (shown[..., :3].min(), shown[..., :3].max()) == (0, 255)
    assert np.corrcoef(shown[..., 2].ravel(), landscape()[..., 0].ravel())[0, 1] > 0.99
    with pytest.raises(InvalidRequestError, match="from 1 to 6"):
        layers(geotiff(cube), Rendering((7,)))


def test_a_12_bit_colour_photograph_matches_its_8_bit_twin():
    data = geotiff(landscape().astype(np.uint16) * 16, crs=None, transform=None, photometric="RGB")
    assert np.abs(layers(data)[..., :3].astype(int) - landscape()).max() <= 1


def test_one_dark_band_is_not_no_data():
    pixels = landscape()
    pixels[:10], pixels[10:20] = 0, (255, 0, 0)
    assert layers(geotiff(pixels, nodata=0))[:20, 0, 3].tolist() == [0] * 10 + [255] * 10


def test_an_upload_cannot_show_another_local_file(tmp_path):
    white = np.full((2000, 2000, 1), 255, np.uint8)
    secret, upload = tmp_path / "secret.tif", tmp_path / "upload.tif"
    secret.write_bytes(geotiff(white[:1000, :1000]))
    upload.write_bytes(geotiff(0 * white))
    with rasterio.open(upload, "r+") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(secret))
    upload.with_suffix(".tif.ovr").write_bytes(secret.read_bytes())
    with rasterio.open(upload) as careless:
        assert careless.read(out_shape=(1, 500, 500)).all()
    assert not read_picture(upload).pixels.any()

    source = f"<SimpleSource><SourceFilename>{secret}</SourceFilename></SimpleSource>"
    band = f'<VRTRasterBand band="1">{source}</VRTRasterBand>'
    upload.write_text(f'<VRTDataset rasterXSize="9" rasterYSize="9">{band}</VRTDataset>')
    with pytest.raises(UnreadableFileError, match="not an image"):
        read_picture(upload)


def test_a_small_file_that_declares_a_huge_image_is_refused(tmp_path):
    shape = {"width": 200_000, "height": 200_000, "count": 1, "dtype": "uint8"}
    rasterio.open(tmp_path / "a.tif", "w", **shape, **UTM, sparse_ok=True, tiled=True).close()
    with pytest.raises(UnreadableFileError, match="4 gigapixels"):
        read_header(tmp_path / "a.tif")


def test_a_truncated_geotiff_is_named_as_such():
    with pytest.raises(UnreadableFileError, match="cut short"):
        read_picture(BytesIO(geotiff(landscape())[:300_000]))


@pytest.mark.parametrize("name", ["cog_int16.tif", "cog_nodata_nan.tif", "rgb.tif"])
def test_real_satellite_scenes_have_contrast_and_a_mask(name):
    found = read_picture(real_data(f"formats/rio-tiler/{name}"))
    assert 0.2 < found.valid.mean() < 0.95
    assert np.ptp(np.percentile(found.pixels[found.valid], (1, 99))) > 100
