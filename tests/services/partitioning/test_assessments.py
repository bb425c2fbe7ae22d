import json

import msgspec
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.urls import reverse
from rasterio import Affine, warp

from retrieval.maps import sampling
from retrieval.partition.plans import Plan, Settings, Stroke, Style
from retrieval.services.catalogue import images
from retrieval.services.partitioning import assessments, class_sets, partitions, surveys
from tests.rasters import (
    SAND,
    THREE_STROKES,
    UTM,
    WATER,
    clicked,
    covers,
    geotiff,
    landscape,
    painted,
)
from tests.samples import encode
from tests.work import run_tasks

NAMES = {1: Style("Sand"), 2: Style("Forest"), 3: Style("Water")}
BLOCK = Stroke(2, ((0, 0), (200, 0), (200, 400), (0, 400)))
TRUE_PIXELS = np.bincount(covers().ravel())[1:]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    reservoir = sampling.Reservoir
    monkeypatch.setattr(
        sampling, "Reservoir", lambda size, _: reservoir(size, np.random.default_rng(0))
    )


@pytest.fixture
def partition(mapped):
    """Its lake has not been painted, and so is mapped as something else."""
    return mapped("a.tif", painted(THREE_STROKES[0], BLOCK, classes=NAMES), geotiff(landscape()))


@pytest.fixture
def outcome_of(settle):
    def outcome_of(subject):
        assessments.latest_outcome(settle(subject))
        run_tasks()
        return assessments.latest_outcome(settle(subject))

    return outcome_of


def checked(subject, size=400):
    assessment = assessments.start(subject, size)
    run_tasks()
    assessment.refresh_from_db()
    for point in assessment.points.all():
        assessments.answer(point, f"paint-{covers()[point.y, point.x]}")
    return assessment


def is_near(findings, pixels):
    """Within twice the margin."""
    true = pixels * 4 / 0.9996**2
    return all(
        abs(one.value - area) <= 2 * one.margin
        for one, area in zip(findings.adjusted, true, strict=False)
    )


def reference(features):
    collection = {"type": "FeatureCollection", "features": []}
    for name, (x, y) in features:
        [lon], [lat] = warp.transform(
            UTM["crs"], "EPSG:4326", *zip(UTM["transform"] @ (x + 0.5, y + 0.5))
        )
        geometry = {"type": "Point", "coordinates": [lon, lat]}
        collection["features"].append({"geometry": geometry, "properties": {"class": name}})
    return SimpleUploadedFile("field.geojson", json.dumps(collection).encode())


def test_a_sample_finds_the_area_that_the_map_missed_and_follows_its_correction(
    partition, outcome_of
):
    points = checked(partition).points
    assert (points.count(), points.filter(x__lt=200, y__lt=400).count()) == (400, 0)
    findings = outcome_of(partition).findings
    assert (findings.mapped[2], findings.accuracy.producers[2].value) == (0, 0)
    assert is_near(findings, TRUE_PIXELS)

    lake = Stroke(3, ((400, 205), (500, 205), (500, 250), (400, 250)))
    partitions.change(partition, msgspec.json.encode(painted(THREE_STROKES[0], BLOCK, lake)))
    outcome = outcome_of(partition)
    assert outcome.dropped == points.filter(x__range=(400, 499), y__range=(205, 249)).count() > 0
    assert outcome.findings.accuracy.producers[2].value == pytest.approx(1)

    merged = painted(THREE_STROKES[0], BLOCK, lake, classes={3: Style(into=1)})
    partitions.change(partition, msgspec.json.encode(merged))
    findings = outcome_of(partition).findings
    assert [kind.id for kind in findings.classes] == ["paint-1", "paint-2"]
    assert sum(map(sum, findings.accuracy.counts)) == 400 - outcome.dropped
    partitions.change(partition, msgspec.json.encode(Plan("cluster")))
    assert outcome_of(partition).is_outdated


def test_painting_much_of_one_stratum_leaves_the_areas_true(mapped, outcome_of):
    partition = mapped("a.tif", painted(*THREE_STROKES), geotiff(landscape()))
    checked(partition)
    partitions.change(partition, msgspec.json.encode(painted(*THREE_STROKES, BLOCK)))
    assert is_near(outcome_of(partition).findings, TRUE_PIXELS)


def test_answers_follow_merges_into_a_painting_but_not_another_clustering(mapped, outcome_of):
    partition = mapped("a.tif", Plan("cluster", count=4), geotiff(landscape()))
    points = assessments.start(partition, 40).points
    run_tasks()
    points.update(truth=F("mapped"))
    start = Settings("cluster", count=4, styles={3: Style(into=1), 4: Style(into=2)})
    partitions.change(partition, msgspec.json.encode(painted(start=start)))
    assert outcome_of(partition).findings.accuracy.overall.value == pytest.approx(1)
    partitions.change(partition, msgspec.json.encode(Plan("cluster", count=6)))
    assert outcome_of(partition).is_outdated


def test_a_survey_is_checked_as_one_map(partition, add, finish, outcome_of):
    add({"b.tif": geotiff(landscape(1), transform=UTM["transform"] @ Affine.translation(0, 2000))})
    finish()
    survey = surveys.start(class_sets.save(partition, "Cover"))
    assert len({point.partition_id for point in checked(survey).points.all()}) == 2
    assert is_near(outcome_of(survey).findings, 2 * TRUE_PIXELS)
    images.delete(survey.collection.images.filter(path="a.tif"))
    assert is_near(outcome_of(survey).findings, TRUE_PIXELS)


def test_reference_points_are_used_as_they_are_unless_they_were_painted(partition, outcome_of):
    sand = [("sand", (x, 20)) for x in range(300, 306)]
    forest = [("Forest", (220, y)) for y in range(4)]
    assessments.start(
        partition, file=reference([*sand, *forest, ("Road", (560, 9)), ("Forest", (9, 9))])
    )
    outcome = outcome_of(partition)
    assert [kind.name for kind in outcome.findings.classes] == ["Sand", "Forest", "Other"]
    assert outcome.findings.accuracy.counts == [[6, 0, 1], [0, 4, 0], [0, 0, 0]]
    assert outcome.assessment.unmatched == ["Road"]


def test_a_label_image_of_the_truth_gives_the_true_areas(partition, outcome_of):
    assessments.start(partition, file=SimpleUploadedFile("truth.png", encode(covers())))
    assert is_near(outcome_of(partition).findings, TRUE_PIXELS)


@pytest.mark.parametrize(
    ("features", "reason"),
    [([("Forest", (9, 9))], "painted pixels are no check"), ([("Oak", WATER)], "same names")],
)
def test_a_reference_that_checks_nothing_says_why_and_hides_no_check(
    partition, outcome_of, features, reason
):
    earlier = checked(partition, 20)
    assessments.start(partition, file=reference(features))
    assert outcome_of(partition).assessment == earlier
    assert reason in assessments.failed_start(partition).stop_reason


def test_the_api_checks_a_selection_without_telling_its_answer(as_owner, mapped, outcome_of):
    partition = mapped("a.tif", clicked(SAND), geotiff(landscape()))
    report = reverse("api-report", args=[partition.pk])
    started = as_owner.post(f"{report}checks/", {"size": 20}, "application/json").json()
    url = reverse("api-assessment", args=[started["id"]])
    run_tasks()
    assert [kind["id"] for kind in as_owner.get(url).json()["classes"]] == ["select-1", "other"]
    assert outcome_of(partition).findings.accuracy is None
    for point in as_owner.get(f"{url}points/").json()["results"]:
        assert set(point) == {"number", "partition", "x", "y", "truth"}
        truth = "select-1" if covers()[point["y"], point["x"]] == 1 else "other"
        answers = [
            as_owner.put(f"{url}points/{point['number']}/", {"truth": one}, "application/json")
            for one in (truth, "x")
        ]
        assert [answer.status_code for answer in answers] == [200, 400]
    tables = as_owner.get(report).json()["tables"]
    assert sum(row["points"] for row in tables["confusion"]) == 20
    assert tables["accuracy"][0]["mapped_area"] == pytest.approx(tables["totals"][0]["area"])
