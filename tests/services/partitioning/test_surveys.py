import shutil

import msgspec
import numpy as np
import pytest
import shapely
from django.core.files.storage import storages
from django.urls import reverse
from openpyxl import load_workbook
from pyogrio.raw import read
from rasterio import Affine, warp
from scipy import stats

from retrieval.errors import InvalidRequestError
from retrieval.maps import particles
from retrieval.maps.particles import ParticleOptions
from retrieval.models import Export, Measurement
from retrieval.partition.plans import Style
from retrieval.services.catalogue import images
from retrieval.services.partitioning import (
    assessments,
    class_sets,
    map_files,
    measurements,
    partitions,
    preparations,
    report_tables,
    reports,
    surveys,
)
from tests.maps.drawn import drawn, ellipse
from tests.rasters import UTM, geotiff, landscape, layer, painted, sheet, stroke
from tests.samples import encode
from tests.work import run_tasks

COVER = painted(
    stroke(1, (80, 20), 30), stroke(2, (5, 20), 30), classes={1: Style("Sand"), 2: Style("Forest")}
)
PIXEL = 4 / 0.9996**2 / 10_000
"""Hectares."""


def sheet_at(seed, east=0, **profile):
    """120 by 100 pixels, with forest in the first 51 columns, and so many pixels east."""
    place = {"transform": UTM["transform"] @ Affine.translation(east, 0)}
    return geotiff(landscape(seed)[:100, 200:320], **place | profile)


@pytest.fixture
def survey_of(mapped, add, finish):
    def survey_of(files, plan=COVER):
        add(files)
        finish()
        return surveys.start(class_sets.save(mapped(next(iter(files)), plan), "Cover"))

    return survey_of


@pytest.fixture
def survey(survey_of):
    return survey_of({f"{n}.tif": sheet_at(n, 1000 * n) for n in range(3)})


def problems(snapshot):
    return [row.problem for row in snapshot.report.rows]


def edit(survey, path, **changes):
    partition = survey.partitions.get(image__path=path)
    plan = msgspec.structs.replace(partitions.read_plan(partition), **changes)
    partitions.change(partition, msgspec.json.encode(plan))


def test_an_image_that_cannot_be_measured_fails_alone_and_can_be_retried(
    survey, settle, monkeypatch
):
    result_of = partitions.result_of

    def faulty(partition):
        return 1 / 0 if partition.image.path == "0.tif" else result_of(partition)

    with monkeypatch.context() as patch:
        patch.setattr(partitions, "result_of", faulty)
        assert problems(settle(survey)) == ["The work failed (ZeroDivisionError).", "", ""]
    preparations.retry(survey.partitions.all())
    assert problems(settle(survey)) == ["", "", ""]


def test_a_cancelled_survey_stops_and_can_be_retried(survey, settle):
    preparations.cancel(survey.partitions.all())
    assert problems(settle(survey)) == ["Cancelled."] * 3
    preparations.retry(survey.partitions.all())
    assert problems(settle(survey)) == ["", "", ""]


def test_a_survey_that_lacks_an_image_is_exported_only_as_such(survey, settle, exported):
    preparations.cancel(survey.partitions.filter(image__path="1.tif"))
    settle(survey)
    for format in ("gpkg", "xlsx"):
        with pytest.raises(InvalidRequestError, match=r"lack 1 of 3 images\. 1\.tif: Cancelled"):
            exported(survey, format)
    assert report_tables.areas_sheet(survey)[1] == "Cover (only 2 of 3 images).csv"
    path = exported(survey, "gpkg", allow_partial=True)
    assert path.name == "Cover (only 2 of 3 images).gpkg"
    assert np.ravel(read(path, layer="missing_images")[3]).tolist() == ["1.tif", "Cancelled."]


def test_after_a_restore_an_old_link_and_a_new_export_both_work(
    as_owner, survey, exported, settings
):
    before = layer(exported(survey, "gpkg"))[2]["pixels"].tolist()
    link = reverse("export-file", args=[Export.objects.get().pk])
    for _ in range(2):
        shutil.rmtree(settings.SCENE_DIR)
        shutil.rmtree(storages["derived"].location)
        assert "Writing Cover.gpkg" in as_owner.get(link).text
        run_tasks()
        assert as_owner.get(link).getvalue().startswith(b"SQLite")
    shutil.rmtree(storages["derived"].location)
    assert layer(exported(survey, "gpkg"))[2]["pixels"].tolist() == before


def test_a_class_stays_one_whatever_an_image_calls_it(survey, settle, exported):
    before = settle(survey).report.totals
    edit(survey, "1.tif", classes={1: Style("sand", "#000000"), 2: Style("Sand")}, unit="acres")
    snapshot = settle(survey)
    assert snapshot.report.totals == before
    assert not any(member.is_corrected for member in snapshot.members)
    for path, number, name in (("1.tif", 3, "Road"), ("2.tif", 4, "road"), ("0.tif", 3, "Roof")):
        edit(survey, path, strokes=(stroke(number, (70, 80), 9),), classes={number: Style(name)})
    snapshot = settle(survey)
    assert all(member.is_corrected for member in snapshot.members)
    fields = layer(exported(survey, "gpkg"))[2]
    expected = {1: "Sand", 2: "Forest", 3: "Roof", 4: "Road"}
    assert {number: kind.name for number, kind in snapshot.report.classes.items()} == expected
    assert set(zip(fields["class_number"], fields["class"], strict=True)) == set(expected.items())


def test_overlapping_ground_counts_once_in_the_total_and_in_the_layer(survey_of, settle, exported):
    collared = landscape(1)[:100, 200:320]
    collared[:, 100:] = 0
    place = UTM["transform"] @ Affine.translation(70, 0)
    files = {
        "a.tif": sheet_at(0),
        "b.tif": geotiff(collared, nodata=0, transform=place),
        "c.tif": sheet_at(2, 160),
    }
    survey = survey_of(files)
    report = settle(survey).report
    assert [row.overlap.pixels for row in report.rows] == [0, 5000, 1000]
    assert report.whole.pixels == sum(total.area.pixels for total in report.totals) == 28_000
    _, polygons, fields = layer(exported(survey, "gpkg"))
    assert shapely.union_all(polygons).area == shapely.area(polygons).sum() == 4 * 28_000
    rows = sheet(exported(survey, "csv").read_bytes())
    assert sum(float(row["counted_area"]) for row in rows) == pytest.approx(
        fields["hectares"].sum()
    )
    assert fields["hectares"].sum() == pytest.approx(28_000 * PIXEL)

    edit(survey, "b.tif", classes={2: Style(into=1)})
    stale = [row for row in sheet(report_tables.areas_sheet(survey)[0]) if row["image"] == "b.tif"]
    assert [(row["counted_area"], row["problem"]) for row in stale] == [("", "Not measured yet.")]
    images.delete(survey.collection.images.filter(path="a.tif"))
    assert [row.overlap.pixels for row in settle(survey).report.rows] == [0, 1000]


def test_an_overlap_is_found_across_coordinate_systems(survey_of, settle):
    [x], [y] = warp.transform(UTM["crs"], "EPSG:32634", *zip(UTM["transform"] @ (30, 30)))
    small = sheet_at(1, crs="EPSG:32634", transform=Affine(0.5, 0, x, 0, -0.5, y))
    report = settle(survey_of({"a.tif": sheet_at(0), "b.tif": small})).report
    assert (report.overlap.pixels, report.whole.pixels) == (12_000, 12_000)


def test_apply_to_all_counts_the_images_that_it_takes(as_owner, survey_of, collection):
    survey = survey_of({"a.tif": sheet_at(0), "copy.tif": sheet_at(0), "in/b.tif": sheet_at(1)})
    page = " ".join(as_owner.get(reverse("maps", args=[collection.pk])).text.split())
    assert ("Apply to all 2 images" in page, survey.partitions.count()) == (True, 2)
    of_folder = surveys.start(collection.class_sets.get(), "in")
    assert [partition.image.path for partition in of_folder.partitions.all()] == ["in/b.tif"]


def test_the_image_unlike_any_stroke_is_flagged(survey_of, settle):
    stripes = np.where(np.arange(120)[:, None] % 8 < 4, (200, 40, 200), (20, 220, 240))
    odd = geotiff(np.broadcast_to(stripes, (100, 120, 3)).astype(np.uint8))
    report = settle(survey_of({"a.tif": sheet_at(0), "b.tif": sheet_at(1), "c.tif": odd})).report
    assert [row.name for row in report.unfamiliar] == ["c.tif"]


def test_a_folder_of_micrographs_gives_each_specimen_a_mean_and_an_interval(
    as_owner, survey_of, settle, exported, collection
):
    def micrograph(diameter):
        discs = drawn(
            *(ellipse(diameter, diameter, at=(x, y)) for x in (40, 110) for y in (40, 110)),
            side=150,
        )
        return encode(60 + 130 * discs + np.random.default_rng(diameter).normal(0, 3, discs.shape))

    sizes = {"annealed": (50, 54, 58), "cast": (30, 34)}
    files = {f"{name}/{size}.png": micrograph(size) for name in sizes for size in sizes[name]}
    survey = survey_of(
        files, painted(stroke(1, (25, 40), 30), stroke(2, (5, 75), 130), stroke(2, (20, 12), 40, 4))
    )
    collection.images.update(pixel_size=1e-7)
    reports.configure(survey, particles=ParticleOptions(("paint-1",)))
    settle(survey)
    rows = [row for row in sheet(exported(survey, "csv", "specimens").read_bytes()) if row["d50"]]
    for row, (name, diameters) in zip(rows, sizes.items(), strict=True):
        percents = 100 * np.pi * np.square(diameters) / 150**2
        margin = np.ptp(stats.t.interval(0.95, len(percents) - 1, scale=stats.sem(percents))) / 2
        assert (row["specimen"], row["unit"], float(row["particles"])) == (name, "µm", 4)
        found = [float(row[column]) for column in ("percent", "d50")]
        assert found == pytest.approx([percents.mean(), np.mean(diameters) / 10], rel=0.02)
        assert float(row["percent_margin"]) == pytest.approx(margin, rel=0.05)
    assert len(sheet(exported(survey, "csv", "particles").read_bytes())) == 20

    column = collection.columns.create(name="Heat", kind="text")
    collection.images.filter(path__contains="4").update(metadata={column.key: "=B"})
    url = reverse("api-report", args=[survey.pk])
    tables = as_owner.patch(url, {"specimen_field": "heat"}, "application/json").json()["tables"]
    assert {(row["specimen"], row["images"]) for row in tables["specimens"]} == {("", 3), ("=B", 2)}
    cell = load_workbook(exported(survey, "xlsx"))["specimens"]["A4"]
    assert (cell.value, cell.data_type) == ("=B", "s")


def test_particles_that_cannot_be_split_leave_the_areas_whole(survey, settle, monkeypatch):
    monkeypatch.setattr(particles, "MAX_SPLIT_PIXELS", 100)
    reports.configure(survey, particles=ParticleOptions(("paint-1",), split=True))
    report = settle(survey).report
    assert (report.left_out, len(report.particle_problems)) == ({}, 3)


def test_a_large_survey_keeps_no_features_and_needs_none_again(
    as_owner, survey, settle, settings, monkeypatch
):
    monkeypatch.setattr(measurements, "MAX_KEPT_PIXELS", 30_000)
    before = settle(survey).report.totals
    assert len(list(settings.SCENE_DIR.glob("*/codes.npy"))) == 1  # The one that was painted.
    reports.configure(survey, particles=ParticleOptions(("paint-1",)))
    points = assessments.start(survey, 20).points
    assert settle(survey).report.totals == before
    pictures = [as_owner.get(f"{point.get_absolute_url()}far.jpg") for point in points.all()]
    assert [picture.status_code for picture in pictures] == [200] * 20
    assert len(list(settings.SCENE_DIR.glob("*/codes.npy"))) == 1

    as_owner.get(survey.partitions.get(image__path="1.tif").get_absolute_url())
    run_tasks()
    edit(survey, "1.tif", min_patch=5)
    settle(survey)
    assert len(list(settings.SCENE_DIR.glob("*/codes.npy"))) == 2


def test_the_files_of_a_deleted_survey_are_removed(survey, settle):
    settle(survey)
    survey.partitions.filter(image__path__in=["0.tif", "1.tif"]).delete()
    map_files.remove_unused()
    kept = {name.partition(".")[0] for name in storages["derived"].listdir("maps")[1]}
    assert kept == {str(Measurement.objects.get().partition_id)}


@pytest.mark.parametrize(
    ("crs", "hectares"),
    [('LOCAL_CS["Site",UNIT["foot",0.3048]]', 4.8 * 0.3048**2), ("+proj=eqc +R=3396190", 4.8)],
    ids=["feet", "Mars"],
)
def test_maps_off_the_earth_are_measured_and_exported(survey_of, settle, exported, crs, hectares):
    places = {f"{n}.tif": Affine(2, 0, 1000 * n, 0, -2, 200) for n in range(2)}
    survey = survey_of({name: sheet_at(0, crs=crs, transform=at) for name, at in places.items()})
    assert settle(survey).report.whole.in_unit("ha") == pytest.approx(2 * hectares, rel=1e-3)
    about, polygons, _ = layer(exported(survey, "gpkg"))
    assert about["crs"] != "EPSG:4326"
    assert shapely.total_bounds(polygons).tolist() == [0, 0, 1240, 200]
