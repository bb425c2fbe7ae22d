import shutil

import pytest

from retrieval.services.partitioning import class_sets, partitions, surveys
from tests.rasters import geotiff, landscape
from tests.work import run_tasks


@pytest.fixture
def survey(owner, collection, add, finish):
    add({f"{n}.tif": geotiff(landscape(n)) for n in range(3)})
    finish()
    partition = partitions.start(owner, collection.images.get(path="0.tif"))
    run_tasks()
    partition.preparation.refresh_from_db()
    partitions.change(partition, b'{"clicks": [{"x": 9, "y": 9}]}')
    return surveys.start(class_sets.save(partition, "Sand"))


def problems(survey):
    table = surveys.table(survey)
    assert not table.waiting
    return [row.problem for row in table.rows]


def test_an_image_that_cannot_be_measured_fails_alone_and_can_be_retried(survey, monkeypatch):
    record_areas = partitions.record_areas

    def faulty(partition):
        if partition.image.path == "0.tif":
            raise ZeroDivisionError
        record_areas(partition)

    with monkeypatch.context() as patch:
        patch.setattr(partitions, "record_areas", faulty)
        run_tasks()
    assert problems(survey) == ["The work failed (ZeroDivisionError).", "", ""]
    surveys.retry(survey)
    run_tasks()
    assert problems(survey) == ["", "", ""]


def test_a_cancelled_survey_stops_and_can_be_retried(survey):
    surveys.cancel(survey)
    run_tasks()
    assert problems(survey) == ["Cancelled."] * 3
    surveys.retry(survey)
    run_tasks()
    assert problems(survey) == ["", "", ""]


def test_an_image_whose_prepared_files_have_gone_is_still_measured(survey, settings):
    shutil.rmtree(settings.SCENE_DIR)
    run_tasks()
    assert problems(survey) == ["", "", ""]
