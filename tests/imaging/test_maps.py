"""Where a map lies, and which of its pixels are data."""

from io import BytesIO

import cv2
import numpy as np
import pytest
import rasterio
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from retrieval.errors import UnreadableFileError
from retrieval.imaging import open_raster, read_header, read_picture
from retrieval.imaging.opening import Accompanied
from retrieval.imaging.sidecars import Extras
from tests.rasters import PRJ, UTM, WORLD, geotiff, landscape
from tests.samples import encode, noise, write

LAND = landscape()[:200, 100:400]
CORNERS = [(0, 0), (300, 0), (0, 200), (300, 200)]
POINTS = [GroundControlPoint(y, x, *UTM["transform"] @ (x, y)) for x, y in CORNERS]
AUXILIARY = (
    f"<PAMDataset><SRS>{PRJ.decode()}</SRS><GeoTransform>5e5, 2, 0, 5e6, 0, -2</GeoTransform>"
)
ARCGIS = f"<PAMDataset><GeodataXform><SpatialReference><WKT>{PRJ.decode()}</WKT></SpatialReference>"
for name, points in {
    "Source": np.multiply(CORNERS, (1, -1)),
    "Target": [(p.x, p.y) for p in POINTS],
}.items():
    numbers = "".join(f"<Double>{number}</Double>" for number in np.ravel(points))
    ARCGIS += f"<{name}GCPs>{numbers}</{name}GCPs>"
ARCGIS += "</GeodataXform></PAMDataset>"


def jpeg_2000():
    with rasterio.MemoryFile(ext="jp2") as file:
        with file.open("JP2OpenJPEG", 300, 200, 3, dtype="uint8", **UTM) as dataset:
            dataset.write(LAND.transpose(2, 0, 1))
        return file.read()


def data_in(source):
    with open_raster(BytesIO(source) if isinstance(source, bytes) else source) as raster:
        return raster.read(raster.box)[..., 3] > 0


PLACED = {
    "JPEG 2000": {"a.jp2": jpeg_2000()},
    "control points": {"a.tif": geotiff(LAND, transform=None, gcps=POINTS)},
    "a world file": {"a.jpg": encode(LAND, "JPEG"), "a.jgw": WORLD, "a.prj": PRJ},
    "ArcGIS's control points": {"a.png": encode(LAND), "a.png.aux.xml": ARCGIS.encode()},
    "two formats of one name": {
        "a.png": encode(LAND),
        "a.pgwx": WORLD,
        "a.tfw": WORLD.replace(b"500", b"600"),
        "a.prj": b"EPSG:32633",
    },
    "capitals and commas": {
        "A.TIF": encode(LAND, "TIFF"),
        "A.TFW": WORLD.replace(b".", b","),
        "A.PRJ": PRJ,
    },
    "auxiliary XML": {"a.png": encode(LAND), "a.png.aux.xml": f"{AUXILIARY}</PAMDataset>".encode()},
}


@pytest.mark.parametrize("how", PLACED)
def test_a_georeference_is_kept(how, tmp_path):
    with open_raster(write(tmp_path, PLACED[how]) / next(iter(PLACED[how]))) as raster:
        assert CRS.from_wkt(raster.georeference.crs).to_epsg() == 32633
        assert raster.georeference.transform == pytest.approx(UTM["transform"][:6], abs=1e-6)


def test_a_grid_in_no_named_system_keeps_its_numbers_and_has_no_size():
    data = geotiff(LAND, crs=None)
    with open_raster(BytesIO(data)) as raster:
        assert raster.georeference.transform == UTM["transform"][:6]
    assert read_header(BytesIO(data)).pixel_size is None


@pytest.mark.parametrize(
    ("crs", "metres"),
    [
        ('LOCAL_CS["Site",UNIT["US survey foot",0.304800609601219]]', 0.6096),
        ("+proj=eqc +R=3396190", 2),
    ],
    ids=["feet", "Mars"],
)
def test_sizes_follow_the_system(crs, metres):
    data = geotiff(LAND, crs=crs, transform=Affine(2, 0, 100, 0, -2, 100))
    assert read_header(BytesIO(data)).pixel_size == pytest.approx(metres, rel=1e-3)


def test_no_sidecar_names_another_file(tmp_path):
    write(tmp_path, {"secret.wkt": PRJ, "secret.tif": geotiff(LAND[..., :1] * 0)})
    source = f"<SimpleSource><SourceFilename>{tmp_path}/secret.tif</SourceFilename></SimpleSource>"
    virtual = f'<VRTDataset rasterXSize="300" rasterYSize="200"><VRTRasterBand>{source}'
    for number, (name, content) in enumerate(
        {
            "a.prj": f"{tmp_path}/secret.wkt",
            "a.png.aux.xml": f"<PAMDataset><SRS>{tmp_path}/secret.wkt</SRS></PAMDataset>",
            "a.png.msk": f"{virtual}</VRTRasterBand></VRTDataset>",
        }.items()
    ):
        folder = write(tmp_path / str(number), {"a.png": encode(LAND), name: content.encode()})
        with pytest.raises(UnreadableFileError, match=f"{name} cannot be read"):
            read_header(folder / "a.png")


def test_a_mask_file_says_what_is_data(tmp_path):
    mask = np.full((200, 300, 1), 255, np.uint8)
    mask[:50] = 0
    write(tmp_path, {"a.tif": geotiff(LAND), "a.tif.msk": geotiff(mask)})
    assert (data_in(tmp_path / "a.tif") == (mask[..., 0] > 0)).all()


def test_near_infrared_is_no_transparency():
    infrared = np.where(np.arange(300) < 150, 120, 15) + noise(shape=(200, 300)) // 3
    assert data_in(geotiff(np.dstack([LAND, infrared.astype(np.uint8)]))).all()


@pytest.mark.parametrize(("bands", "dtype"), [(3, "uint8"), (4, "uint16"), (3, "float32")])
def test_a_true_alpha_is(bands, dtype):
    layers = np.dstack([LAND, LAND])[..., : bands + 1].astype(dtype)
    layers[..., -1], layers[:50, :, -1] = 255, 0
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", 300, 200, bands + 1, dtype=dtype, **UTM) as dataset:
            dataset.colorinterp = [*dataset.colorinterp[:-1], rasterio.enums.ColorInterp.alpha]
            dataset.write(layers.transpose(2, 0, 1))
        assert data_in(file.read()).mean() == 0.75


@pytest.mark.parametrize(("value", "dtype"), [(0, "uint8"), (255, "uint8"), (-9999, "float32")])
def test_a_collar_is_left_out_until_it_is_taken_back(value, dtype):
    collared, is_collar = LAND.astype(dtype), np.add(*np.indices((200, 300))) < 120
    collared[is_collar] = collared[150:160, 200:210] = value
    data = geotiff(collared)
    assert (data_in(data) == ~is_collar).all()
    picture = read_picture(BytesIO(data))
    assert picture.omissions == {"collar": pytest.approx(is_collar.mean(), abs=0.005)}
    assert picture.pixels[100:140, 200:].mean() - picture.pixels[100:140, 50:140].mean() > 80
    assert data_in(Accompanied(BytesIO(data), Extras(keeps_collar=True))).all()


def test_a_collar_is_found_through_jpeg_compression():
    is_collar = np.add(*np.indices((200, 300))) < 120
    found = data_in(geotiff(LAND * ~is_collar[..., None], compress="jpeg", photometric="ycbcr"))
    assert (found == ~is_collar).mean() > 0.998


def test_snow_shadow_and_pores_stay_data():
    fading = cv2.GaussianBlur(np.float32(np.add(*np.indices((200, 300))) < 120), (0, 0), 30)
    for change in (300, -150):
        assert data_in(geotiff(np.uint8((LAND + change * fading[..., None]).clip(0, 255)))).all()
    shaded = LAND * (cv2.GaussianBlur(noise(3, (200, 300)), (0, 0), 4) > 124)[..., None]
    shaded[:30, :30] = 0
    assert data_in(geotiff(shaded)).all()
    micrograph = noise().clip(60)
    micrograph[:40, :40] = 0
    assert data_in(encode(micrograph, "TIFF")).all()


def test_a_black_and_a_white_collar_on_one_map():
    collared = LAND.copy()
    collared[:40], collared[-60:] = 0, 255
    assert data_in(geotiff(collared)).mean() == 0.5


def test_a_png_with_a_sidecar_has_its_stored_samples(tmp_path):
    levels = 1000 + 10 * LAND[..., 1].astype(np.uint16)
    levels[:50] = 65535
    about = (
        b"<PAMDataset><PAMRasterBand><NoDataValue>65535</NoDataValue></PAMRasterBand></PAMDataset>"
    )
    write(tmp_path, {"a.png": cv2.imencode(".png", levels)[1], "a.png.aux.xml": about})
    assert data_in(tmp_path / "a.png").mean() == 0.75
