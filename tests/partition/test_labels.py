import json
from zipfile import ZipFile

import numpy as np
import pytest
import shapely
from PIL import Image
from pyogrio.raw import write

from retrieval.errors import TexsiteError
from retrieval.imaging import Box
from retrieval.imaging.ground import reproject
from retrieval.partition import exports, painting
from retrieval.partition.labels import Frame, with_labels
from retrieval.partition.plans import Plan, Style
from retrieval.partition.results import solve
from retrieval.partition.strokes import Strokes
from tests.rasters import HEIGHT, SAND, THREE_STROKES, WIDTH, geotiff, landscape, painted, stroke
from tests.samples import encode

PLAIN = Frame(WIDTH, HEIGHT, None)


def burnt(plan):
    return Strokes(plan.strokes).labels(Box(0, 0, WIDTH, HEIGHT))


def read(path, frame=PLAIN, field="", known=None):
    return with_labels(Plan(), path, frame, known or {}, field)


@pytest.fixture
def frame(scene):
    return Frame(WIDTH, HEIGHT, scene.ground)


@pytest.fixture
def labels():
    values = np.zeros((HEIGHT, WIDTH), np.uint8)
    values[10:40, 10:60], values[20:25, 20:30], values[300, 5:90] = 7, 0, 255
    return values


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("ending", exports.FORMATS)
def test_exported_strokes_come_back_to_the_pixel(prepared, scene, tmp_path, ending, placed):
    scene = scene if placed else prepared(encode(landscape()))
    plan = painted(*THREE_STROKES, stroke(0, SAND, 0, 12), classes={2: Style("Forêt", "#137a4d")})
    path = tmp_path / f"strokes.{ending}"
    exports.export(painting.strokes_alone(solve(scene, plan)), path)
    back = read(path, Frame(WIDTH, HEIGHT, scene.ground))
    np.testing.assert_array_equal(burnt(back), burnt(plan))
    assert ending == "png" or back.classes[2].name == "Forêt"


@pytest.mark.parametrize("ending", ["png", "tif"])
@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "I;16"])
def test_a_label_image_is_the_same_however_it_was_saved(tmp_path, labels, mode, ending):
    image = Image.fromarray(labels.astype(np.uint16) if mode == "I;16" else labels)
    image.convert(mode).save(path := tmp_path / f"labels.{ending}")
    np.testing.assert_array_equal(burnt(read(path)), labels)


def test_each_colour_of_a_drawing_is_a_class(tmp_path, labels):
    colours = np.dstack([labels == 7, labels == 255, labels * 0]).astype(np.uint8) * 255
    Image.fromarray(colours).save(path := tmp_path / "drawn.png")
    assert {style.colour for style in read(path).classes.values()} == {"#ff0000", "#00ff00"}


def test_a_result_keeps_the_labels_numbers_even_255(scene, tmp_path, labels):
    Image.fromarray(labels).save(path := tmp_path / "labels.png")
    exports.export(solve(scene, read(path)), out := tmp_path / "out.png")
    found = np.array(Image.open(out))
    assert np.unique(found).tolist() == [7, 255]
    assert (found == labels)[labels > 0].all()


def layer(path, crs, **fields):
    """Two squares of 20 pixels, at 10, 10 and at 300, 100."""
    corners = [(500_000 + 2 * x, 5_000_000 - 2 * y) for x, y in ((10, 10), (300, 100))]
    boxes = [shapely.box(x, y - 40, x + 40, y) for x, y in corners]
    moved = shapely.transform(boxes, lambda points: reproject(points, "EPSG:32633", crs))
    columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
    write(str(path), shapely.to_wkb(moved), columns, list(fields), crs=crs, geometry_type="Polygon")
    return path


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32634"])
@pytest.mark.parametrize("ending", ["gpkg", "geojson", "shp"])
def test_polygons_land_in_place_from_any_system(tmp_path, frame, ending, crs):
    path = layer(tmp_path / f"Training.{ending}", crs, id=[1, 2], Cover=["Wood", "sand"])
    if ending == "shp":
        with ZipFile(path := tmp_path / "labels.zip", "w") as archive:
            for part in tmp_path.glob("Training.*"):
                archive.write(part, f"folder/{part.name}")
            archive.writestr("__MACOSX/folder/._Training.shp", "twin")
    plan = read(path, frame, known={1: Style("Sand")})
    expected = np.zeros((HEIGHT, WIDTH))
    expected[10:30, 10:30], expected[100:120, 300:320] = 2, 1
    np.testing.assert_array_equal(burnt(plan), expected)
    assert plan.classes == {2: Style("Wood")}


def test_an_unclear_class_field_is_asked_for(tmp_path, frame):
    path = layer(tmp_path / "a.gpkg", "EPSG:32633", soil=[4, 9], crop=[0, 1])
    with pytest.raises(TexsiteError, match="which field holds the class: soil, crop"):
        read(path, frame)
    assert list(read(path, frame, "soil").classes) == [4, 9]
    assert read(path, frame, "crop").classes == {2: Style("0"), 1: Style()}


def test_a_file_that_will_not_do_says_why(tmp_path, frame, labels):
    def refusal(data, frame=frame):
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(TexsiteError) as caught:
            read(tmp_path / "file", frame)
        return str(caught.value)

    assert "are 603 x 9 pixels" in refusal(encode(labels[:9]))
    assert "No label lies" in refusal(encode(labels * 0))
    assert "one is 1,785" in refusal(geotiff(labels[:99, :, None] * np.uint16(255)))
    assert "classes, and a map can have 30" in refusal(encode(np.indices(labels.shape)[0] // 2))
    assert "must be a PNG" in refusal(b"<OGRVRTDataSource/>")
    for damaged in (b"{", b"{}", b"PK\3\4", b"SQLite format 3\0", encode(labels)[:99]):
        assert "damaged" in refusal(damaged)
    on_map = layer(tmp_path / "a.geojson", "EPSG:3857", label=["a", "b"]).read_bytes()
    assert "no georeference" in refusal(on_map, PLAIN)
    elsewhere = json.loads(on_map) | {"crs": {"properties": {"name": "local.prj"}}}
    assert "system is unknown" in refusal(json.dumps(elsewhere).encode())
