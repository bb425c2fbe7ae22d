"""Wherever a class's area is shown or written, it is the same."""

import json
from io import BytesIO, StringIO

import msgspec
import numpy as np
import pytest
import rasterio
from django.core.management import call_command
from django.urls import reverse
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from PIL import Image
from rasterio import Affine

from retrieval.partition.plans import Click, Plan, Stroke, Style
from retrieval.services.partitioning import class_sets, partitions, surveys
from retrieval.services.sharing import shares
from tests.rasters import geotiff, landscape, layer, sheet
from tests.samples import encode

SIDE = 150
PLACES = st.tuples(st.integers(0, SIDE - 1), st.integers(10, SIDE - 1))
CLICKS = st.lists(st.builds(lambda at, n: Click(*at, n), PLACES, st.integers(0, 3)), max_size=3)
POINTS = st.lists(st.tuples(*[st.floats(10, SIDE)] * 2), min_size=1, max_size=3).map(tuple)
STROKES = st.lists(
    st.builds(Stroke, st.integers(1, 3), POINTS, st.floats(2, 20)), min_size=2, max_size=4
)
PATCHES = st.sampled_from([1, 9, 400])
PLANS = st.one_of(
    st.builds(
        lambda at, more, tightness, least: Plan(
            "select", (Click(*at), *more), tightness, min_patch=least
        ),
        PLACES,
        CLICKS,
        st.floats(-0.5, 0.5),
        PATCHES,
    ),
    st.builds(
        lambda count, clicks, into, least: Plan(
            "cluster",
            count=count,
            corrections=tuple(clicks),
            styles={2: Style(into=into)},
            min_patch=least,
        ),
        st.integers(2, 20),
        CLICKS,
        st.integers(0, 1),
        PATCHES,
    ),
    st.builds(
        lambda strokes, least: Plan("paint", strokes=tuple(strokes), min_patch=least),
        STROKES,
        PATCHES,
    ),
)


def patchy():
    """Many small patches, and a strip without data."""
    pixels = landscape()[180 : 180 + SIDE, 150:450:2]
    pixels[:10] = 0
    far_north = {"crs": "EPSG:3857", "transform": Affine(30, 0, 0, 0, -30, 9e6)}
    return geotiff(pixels, nodata=0, **far_north)


def by_name(names, values):
    totals = dict.fromkeys(names, 0)
    for name, value in zip(names, values, strict=True):
        totals[name] += float(value)
    return {name: total for name, total in totals.items() if total}


def test_every_page_file_and_answer_has_the_same_areas(
    as_owner, mapped, settle, exported, collection
):
    partition = mapped("a.tif", data=patchy())

    def pixel_areas(labels, classes):
        return by_name(
            [one["name"] for one in classes], [(labels == one["number"]).sum() for one in classes]
        )

    def of_rows(rows, name="class", area="hectares"):
        return by_name([row[name] for row in rows], [row[area] for row in rows])

    def of_layer(path):
        fields = layer(path)[2]
        return [by_name(fields["class"].tolist(), fields[name]) for name in ("hectares", "pixels")]

    @settings(max_examples=8, suppress_health_check=list(HealthCheck))
    @given(PLANS)
    @example(Plan("cluster", count=20, corrections=(Click(9, 99, 3),), min_patch=64))
    def check(plan):
        partitions.change(partition, msgspec.json.encode(plan))
        url = partition.get_absolute_url()
        legend = as_owner.get(url).context["data"]["legend"]
        hectares, pixels = of_rows(legend, "name"), of_rows(legend, "name", "pixels")
        same = pytest.approx(hectares, rel=1e-6)

        api = as_owner.get(reverse("api-partition", args=[partition.pk])).json()["classes"]
        assert of_rows(api, "name") == same
        shared = shares.share(partition, shares.ShareOptions("Map")).get_absolute_url()
        assert as_owner.get(shared).context["map"]["legend"] == legend
        with rasterio.open(exported(partition, "tif")) as dataset:
            labels = dataset.read(1)
        assert pixel_areas(labels, legend) == pixels
        overlay = Image.open(BytesIO(as_owner.get(f"{url}classes/0/0/0").content))
        shown = np.where(np.array(overlay) == 253, 1, overlay)  # A selection's rim is white.
        np.testing.assert_array_equal(shown, labels)
        for format in ("gpkg", "geojson", "zip"):
            assert of_layer(exported(partition, format)) == [same, pixels]
        assert of_rows(sheet(exported(partition, "csv").read_bytes())) == same
        heading, *rows = load_workbook(exported(partition, "xlsx"))["totals"].values
        assert of_rows([dict(zip(heading, row, strict=True)) for row in rows], area="area") == same
        page = as_owner.get(reverse("report", args=[partition.pk])).text
        assert all(one["area_text"] in page and one["share_text"] in page for one in legend)

        survey = surveys.start(class_sets.save(partition, "Set"))
        settle(survey)
        table = as_owner.get(reverse("survey-csv", args=[survey.pk])).getvalue()
        assert of_rows(sheet(table)) == same
        assert of_layer(exported(survey, "gpkg")) == [same, pixels]
        call_command(
            "apply", "Set", collection=collection.name, json=True, stdout=(out := StringIO())
        )
        assert of_rows(json.loads(out.getvalue())["areas"]) == same

    check()


def test_a_micrograph_is_measured_in_its_own_units_and_a_field_in_acres(
    as_owner, mapped, collection
):
    partition = mapped("a.png", Plan("cluster", count=1), encode(landscape()[:100, :200]))

    def shown(partition):
        data = as_owner.get(partition.get_absolute_url()).context["data"]
        return data["legend"][0]["area_text"], data["metresPerPixel"]

    assert shown(partition) == ("20,000 px", None)
    collection.images.update(pixel_size=2e-8)
    assert shown(partition) == ("8.00 µm²", 2e-8)
    collection.images.update(pixel_size=0.5)
    assert shown(mapped("a.png", Plan("cluster", count=1, unit="acres"))) == ("1.24 acres", 0.5)
