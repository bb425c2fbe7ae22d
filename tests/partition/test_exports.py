import json
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from pyogrio.raw import read
from rasterio import Affine, warp
from rasterio.crs import CRS

from retrieval.partition import exports
from retrieval.partition.plans import Plan, Style
from retrieval.partition.results import solve
from tests.rasters import (
    FOREST,
    HEIGHT,
    SAND,
    UTM,
    WATER,
    WIDTH,
    clicked,
    geotiff,
    landscape,
    layer,
)
from tests.samples import encode

NO_EPSG = "+proj=tmerc +lat_0=47 +lon_0=13.3 +x_0=100 +y_0=200 +ellps=GRS80 +units=us-ft"
PLACES = {
    "utm": UTM,
    "no-epsg-rotated": {"crs": NO_EPSG, "transform": Affine(3, 1, 900, 1, -3, 5000)},
    "degrees": {"crs": "EPSG:4326", "transform": Affine(1e-5, 0, 10, 0, -1e-5, 60)},
}


@pytest.fixture(params=PLACES)
def place(request):
    return PLACES[request.param]


@pytest.fixture
def export(prepared, tmp_path):
    def export(data, ending, plan=None):
        result = solve(prepared(data), plan or clicked(SAND))
        exports.export(result, tmp_path / f"out.{ending}", "a.tif")
        return tmp_path / f"out.{ending}", result

    return export


def covered(polygons, points):
    return [shapely.contains_xy(polygons, *point).any() for point in points]


def on_map(place):
    return [rasterio.transform.xy(place["transform"], y, x) for x, y in (FOREST, SAND, WATER)]


def test_geojson_is_valid_and_in_wgs84(export, place):
    path, result = export(geotiff(landscape(), **place), "geojson")
    about, polygons, fields = layer(path)
    points = zip(
        *warp.transform(place["crs"], "EPSG:4326", *zip(*on_map(place), strict=True)), strict=True
    )
    assert about["crs"] == "EPSG:4326"
    assert covered(polygons, points) == [False, True, False]
    assert shapely.is_valid(polygons).all()
    assert set(fields["class"]) == {"Selected"}
    assert fields["hectares"].sum() == pytest.approx(result.legend[0].hectares, rel=1e-6)


def test_a_geopackage_keeps_the_sources_system(export, place):
    about, polygons, _ = layer(export(geotiff(landscape(), **place), "gpkg")[0])
    assert CRS.from_user_input(about["crs"]) == CRS.from_user_input(place["crs"])
    assert covered(polygons, on_map(place)) == [False, True, False]


def test_a_class_geotiff_lies_on_the_sources_grid(export, place):
    pixels = landscape()
    pixels[:20] = 0
    path, _ = export(geotiff(pixels, nodata=0, **place), "tif")
    with rasterio.open(path) as dataset:
        assert (dataset.shape, dataset.transform) == ((HEIGHT, WIDTH), place["transform"])
        assert dataset.crs == CRS.from_user_input(place["crs"])
        assert [value for (value,) in dataset.sample(on_map(place))] == [0, 1, 0]
        assert (dataset.read_masks(1) == 0).sum() == 20 * WIDTH


@pytest.mark.parametrize(
    ("place", "pixel_area"),
    [
        (UTM, 4 / 0.9996**2),
        ({"crs": "EPSG:3857", "transform": Affine(2, 0, 0, 0, -2, 8_399_738)}, 1.0034),
        (PLACES["degrees"], 1.1141 * 0.558),
    ],
    ids=["utm", "mercator-at-60", "degrees-at-60"],
)
def test_areas_are_those_on_the_ground(prepared, place, pixel_area):
    [whole] = solve(prepared(geotiff(landscape(), **place)), Plan("cluster", count=1)).legend
    assert whole.hectares * 10_000 == pytest.approx(WIDTH * HEIGHT * pixel_area, rel=1e-3)


def test_without_a_georeference_polygons_are_in_pixels(export):
    path, _ = export(encode(landscape()), "geojson")
    [feature] = json.loads(path.read_text())["features"]
    polygon = shapely.geometry.shape(feature["geometry"])
    assert covered([polygon], (FOREST, SAND, WATER)) == [False, True, False]
    assert (polygon.bounds[2:], feature["properties"]["hectares"]) == ((WIDTH, HEIGHT), None)


def test_a_small_patch_joins_its_surroundings(export):
    path, _ = export(geotiff(landscape()), "gpkg", clicked(SAND, min_patch=20_000))
    assert covered(layer(path)[1], on_map(UTM)) == [False, True, True]


def test_a_georeferenced_png_opens_in_its_place(export, place):
    path, _ = export(geotiff(landscape(), **place), "png")
    with rasterio.open(path) as dataset:
        assert dataset.transform.almost_equals(place["transform"], 1e-9)
        assert dataset.crs == CRS.from_user_input(place["crs"])
    assert CRS.from_wkt(path.with_suffix(".prj").read_text()) == dataset.crs


def test_a_geopackage_has_a_default_style_with_each_classes_name_and_colour(export):
    plan = Plan("cluster", count=2, styles={2: Style("<Fen> & bog", "#0a141e")})
    about, _, _, columns = read(export(geotiff(landscape()), "gpkg", plan)[0], layer="layer_styles")
    row = {name: column[0] for name, column in zip(about["fields"], columns, strict=True)}
    assert (row["f_table_name"], row["useAsDefault"]) == ("partition", True)
    style = ElementTree.fromstring(row["styleQML"])
    assert style.find(".//category[@value='2']").get("label") == "<Fen> & bog"
    assert style.find(".//symbol[@name='2']//Option[@name='color']").get("value") == "10,20,30,255"


@pytest.mark.parametrize("ending", exports.VECTOR_FORMATS)
def test_an_empty_selection_is_an_empty_layer(export, ending):
    assert not len(layer(export(geotiff(landscape()), ending, Plan())[0])[1])


def test_a_png_is_a_mask_or_numbered_classes(export):
    mask = np.asarray(Image.open(export(encode(landscape()), "png")[0]))
    assert (mask.shape, [mask[y, x] for x, y in (FOREST, SAND)]) == ((HEIGHT, WIDTH), [0, 255])
    path, _ = export(encode(landscape()), "png", Plan("cluster", count=3))
    assert np.unique(Image.open(path)).tolist() == [1, 2, 3]
    assert [file.name for file in path.parent.iterdir()] == ["out.png"]
