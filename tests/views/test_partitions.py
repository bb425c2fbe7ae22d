import csv
import shutil

import numpy as np
import pytest
from django.urls import reverse
from pyogrio.raw import read
from rasterio import Affine

from retrieval.models import Export, Preparation
from retrieval.services.background import tasks
from retrieval.services.catalogue import images
from retrieval.services.partitioning import exports, partitions, preparations, surveys
from retrieval.services.sharing import shares
from tests.rasters import HEIGHT, SAND, WATER, geotiff, landscape
from tests.work import run_tasks

JSON = {"Accept": "application/json"}


def click(client, partition, *places, **plan):
    plan["clicks"] = [{"x": x, "y": y} for x, y in places]
    url = reverse("change-partition", args=[partition.pk])
    return client.post(url, plan, "application/json", headers=JSON)


@pytest.fixture
def begin(owner, collection, add, finish):
    def begin(files=None):
        first = add(files or {"a.tif": geotiff(landscape())}).added[0]
        finish()
        return partitions.start(owner, collection.images.get(pk=first))

    return begin


@pytest.fixture
def partition(begin):
    started = begin()
    run_tasks()
    started.preparation.refresh_from_db()
    return started


def test_a_partition_is_saved_at_its_url_and_survives_losing_its_files(
    as_owner, partition, settings
):
    legend = click(as_owner, partition, SAND).json()["legend"]
    shutil.rmtree(settings.SCENE_DIR)
    assert click(as_owner, partition, WATER).json() == {"isPreparing": True}
    assert "Preparing the image" in as_owner.get(partition.get_absolute_url()).text
    run_tasks()
    assert as_owner.get(partition.get_absolute_url()).context["data"]["legend"] == legend


@pytest.mark.parametrize(
    "bad", [{"tightness": 9}, {"selected": {"colour": "url(x)"}}, {"corrections": 1}, {"count": 99}]
)
def test_a_bad_change_changes_nothing(as_owner, partition, bad):
    assert click(as_owner, partition, SAND, **bad).status_code == 400
    assert "outside" in click(as_owner, partition, (9999, 0)).json()["error"]
    partition.refresh_from_db()
    assert partition.version == 0


def test_preparation_stops_when_cancelled_and_can_be_restarted(
    as_owner, begin, monkeypatch, settings
):
    partition, prepare = begin(), preparations.preparing.prepare

    def cancelled_meanwhile(*arguments):
        as_owner.post(reverse("cancel-partition", args=[partition.pk]))
        return prepare(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(preparations.preparing, "prepare", cancelled_meanwhile)
        run_tasks()
    assert "was cancelled" in as_owner.get(partition.get_absolute_url()).text
    assert not any(settings.SCENE_DIR.iterdir())
    as_owner.post(reverse("retry-partition", args=[partition.pk]))
    run_tasks()
    assert Preparation.objects.get().state == "ready"


def test_a_partition_and_its_files_are_its_owners_alone(as_owner, as_teammate, partition):
    export = exports.request(partition, "png")
    run_tasks()
    url = partition.get_absolute_url()
    tiles = [f"{url}{layer}/0/0/0" for layer in ("image", "classes", "heat")]
    for page in (url, *tiles, reverse("export-file", args=[export.pk])):
        assert (as_owner.get(page).status_code, as_teammate.get(page).status_code) == (200, 404)
    assert click(as_teammate, partition, SAND).status_code == 404


def test_deleting_an_image_takes_its_partitions(partition, collection):
    images.delete(collection.images.all())
    assert not Preparation.objects.get().partitions.exists()


def test_a_survey_shares_one_stretch_and_follows_corrections(as_owner, begin, tmp_path):
    def deep(pixels, **place):
        return geotiff(pixels.astype(np.uint16) * 10, **place)

    next_zone = {"crs": "EPSG:32634", "transform": Affine(2, 0, 500_000, 0, -2, 5_000_000)}
    # Stretched by itself, the raster that is all forest would be partly as bright as sand.
    files = {"a.tif": deep(landscape()), "=forest.tif": deep(landscape(1, 603), **next_zone)}
    first = begin(files | {"copy.tif": files["a.tif"], "z.tif": geotiff(landscape())})
    run_tasks()
    click(as_owner, first, SAND, selected={"name": "Sand"})
    as_owner.post(reverse("save-classes", args=[first.pk]), {"name": "Dunes"})
    survey = surveys.start(first.image.collection.class_sets.get())
    run_tasks()

    def sheet():
        text = as_owner.get(reverse("survey-csv", args=[survey.pk])).getvalue().decode("utf-8-sig")
        return {row["image"]: row for row in csv.DictReader(text.splitlines())}

    sand, lake = (352 * HEIGHT - 98 * 105) * 4e-4, 98 * 105 * 4e-4
    assert list(sheet()) == ["'=forest.tif", "a.tif", "z.tif"]
    assert float(sheet()["a.tif"]["hectares"]) == pytest.approx(sand, rel=0.01)
    assert float(sheet()["'=forest.tif"]["hectares"]) == 0
    assert "examples came from uint16" in sheet()["z.tif"]["problem"]

    click(as_owner, survey.partitions.get(image__path="=forest.tif"), WATER)
    assert lake / 2 < float(sheet()["'=forest.tif"]["hectares"]) < 1.05 * lake
    as_owner.post(
        reverse("new-export", args=[survey.pk]), {"format": "gpkg", "allow_partial": "on"}
    )
    run_tasks()
    path = tmp_path / "layer.gpkg"
    path.write_bytes(
        as_owner.get(reverse("export-file", args=[Export.objects.get().pk])).getvalue()
    )
    _, _, _, (classes, *_, names) = read(path, layer=0)
    assert (set(classes), set(names)) == ({"Sand"}, {"=forest.tif", "a.tif"})


def test_cancelling_leaves_the_preparation_to_whoever_else_waits(
    as_owner, as_teammate, teammate, begin
):
    mine = begin()
    theirs = partitions.start(teammate, mine.image)
    as_teammate.post(reverse("cancel-partition", args=[theirs.pk]))
    assert "was cancelled" in as_teammate.get(theirs.get_absolute_url()).text
    assert "Preparing the image" in as_owner.get(mine.get_absolute_url()).text
    as_owner.post(reverse("cancel-partition", args=[mine.pk]))
    assert Preparation.objects.get().state == "cancelled"


def test_a_shared_map_comes_back_whoever_has_cancelled(as_owner, client, partition, settings):
    click(as_owner, partition, SAND)
    url = shares.share(
        partitions.alone(partition).get(), shares.ShareOptions("Map")
    ).get_absolute_url()
    shutil.rmtree(settings.SCENE_DIR)
    assert "being prepared" in client.get(url).text
    as_owner.post(reverse("cancel-partition", args=[partition.pk]))
    assert tasks.cancel(Preparation.objects.all()) == 1  # Only an admin could.
    client.get(url)
    run_tasks()
    assert "Selected" in client.get(url).text


def test_the_api_refuses_a_plan_made_from_an_older_version(as_owner, partition):
    url = reverse("api-plan", args=[partition.pk]) + "?version=0"
    answers = [
        as_owner.put(url, {"clicks": [{"x": x, "y": 9}]}, "application/json") for x in (1, 2)
    ]
    assert [answer.status_code for answer in answers] == [200, 409]
    assert partitions.alone(partition).get().plan["clicks"][0]["x"] == 1
