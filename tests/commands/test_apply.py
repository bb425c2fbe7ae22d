import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from openpyxl import load_workbook
from rasterio import Affine

from tests.maps.drawn import drawn, ellipse
from tests.rasters import UTM, geotiff, landscape, layer, sheet
from tests.samples import encode, truncated_jpeg, write


def run(*arguments):
    call_command(*map(str, arguments), "--json", stdout=(out := StringIO()))
    return json.loads(out.getvalue())


def test_a_set_is_applied_to_a_folder_and_the_layer_is_never_silently_short(tmp_path, capsys):
    def part(east):
        place = UTM["transform"] @ Affine.translation(east, 0)
        return geotiff(landscape()[:100, 200 + east : 320 + east], transform=place)

    files = {
        "a.tif": part(0),
        "b.tif": part(60),
        "copy.tif": part(0),
        "notes.txt": b"Flown at noon",
    }
    folder, saved, out = (
        write(tmp_path / "in", files),
        tmp_path / "Sand.json",
        tmp_path / "out.gpkg",
    )
    first = run(
        "partition",
        folder / "a.tif",
        "--at",
        "100,50",
        "--out",
        tmp_path / "a.png",
        "--save-set",
        saved,
    )
    assert {path.name for path in tmp_path.glob("a.*")} == {
        "a.png",
        "a.pgw",
        "a.prj",
        "a.png.aux.xml",
    }
    tables = run("apply", saved, folder, "--out", out, "--unit", "m2")
    assert [row["image"] for row in tables["areas"]] == ["a.tif", "b.tif"]
    assert tables["areas"][0]["pixels"] == first["classes"][0]["pixels"]
    assert tables["totals"][0]["area"] == pytest.approx(layer(out)[2]["area_m2"].sum())
    assert layer(out)[2]["pixels"].sum() == pytest.approx(129 * 100, rel=0.02)

    write(folder, {"cut.jpg": truncated_jpeg()})
    out.unlink()
    for options in ([], ["--partial"]):
        with pytest.raises(SystemExit):
            run("apply", saved, folder, "--out", out, "--table", tmp_path / "areas.csv", *options)
        assert out.exists() == bool(options)
        assert "cut.jpg: " in capsys.readouterr().err
        assert "cut short" in sheet((tmp_path / "areas.csv").read_bytes())[-1]["problem"]


def test_particles_go_into_a_workbook_in_real_units(tmp_path):
    image = write(tmp_path, {"a.png": encode(40 + 150 * drawn(ellipse(60, 60)))}) / "a.png"
    saved, scale = tmp_path / "Pores.json", ("--pixel-size", "50um")
    run("partition", image, "--clusters", 2, "--out", tmp_path / "a.tif", "--save-set", saved)
    run("apply", saved, image, "--particles", "class 2", "--table", tmp_path / "t.xlsx", *scale)
    heading, row = load_workbook(tmp_path / "t.xlsx")["particles"].values
    particle = dict(zip(heading, row, strict=True))
    assert (particle["unit"], particle["diameter"]) == ("µm", pytest.approx(3000, rel=0.01))
    with pytest.raises(CommandError, match="classes are: Class 1, Class 2"):
        run("apply", saved, image, "--particles", "Pore")


def test_a_png_leaves_a_shapefiles_projection_alone(tmp_path):
    write(tmp_path, {"a.tif": geotiff(landscape()[:50, :50]), "fields.prj": b"Another"})
    with pytest.raises(CommandError, match="would overwrite"):
        run("partition", tmp_path / "a.tif", "--at", "9,9", "--out", tmp_path / "fields.png")
    assert [path.read_bytes() for path in tmp_path.glob("fields.*")] == [b"Another"]
