import threading
from io import BytesIO

import msgspec
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from retrieval.imaging import Box
from retrieval.models import Export
from retrieval.partition.plans import MAX_POINTS, Style
from retrieval.services import work_types
from retrieval.services.catalogue import masks
from retrieval.services.partitioning import class_sets, partitions, reports, surveys
from retrieval.services.sharing import shares
from tests.rasters import (
    HEIGHT,
    SAND,
    THREE_STROKES,
    WATER,
    WIDTH,
    clicked,
    covers,
    geotiff,
    landscape,
    painted,
    stroke,
)
from tests.samples import encode
from tests.work import run_tasks

NAMES = {1: Style("Sand"), 2: Style("Forest")}


def ready(partition):
    run_tasks()
    return type(partition).objects.get(pk=partition.pk)


def paint(partition, *strokes, **options):
    return partitions.change(partition, msgspec.json.encode(painted(*strokes, **options)))


@pytest.fixture
def partition(owner, collection, add, finish):
    add({f"{n}.tif": geotiff(landscape(n)) for n in range(2)})
    finish()
    return ready(partitions.start(owner, collection.images.get(path="0.tif")))


def test_a_stale_tab_is_given_the_newer_plan_and_overwrites_nothing(as_owner, partition):
    def send(version, *strokes):
        url = f"{reverse('change-partition', args=[partition.pk])}?version={version}"
        return as_owner.post(url, msgspec.json.encode(painted(*strokes)), "application/json").json()

    assert send(0, THREE_STROKES[0])["version"] == 1
    conflict = send(0, THREE_STROKES[1])["conflict"]
    assert (conflict["version"], [s["value"] for s in conflict["plan"]["strokes"]]) == (1, [1])


def test_the_api_takes_strokes_and_labels_and_gives_strokes_back(as_owner, partition):
    url = reverse("api-partition", args=[partition.pk])
    plan = msgspec.json.encode(painted(*THREE_STROKES[:2], classes=NAMES))
    answer = as_owner.put(f"{url}plan/", plan, "application/json").json()
    assert [one["name"] for one in answer["classes"]] == ["Sand", "Forest"]
    assert set(answer["next_places"][0]) == {"x", "y"}
    again = as_owner.put(f"{url}plan/", answer["plan"], "application/json").json()
    assert again == answer | {"version": 2}

    labels = np.zeros((HEIGHT, WIDTH))
    labels[240:245, 420:470] = 9
    answer = as_owner.post(f"{url}labels/", {"file": SimpleUploadedFile("l.png", encode(labels))})
    assert answer.json()["classes"][2]["pixels"] == pytest.approx((covers() == 3).sum(), rel=0.1)
    as_owner.post(f"{url}exports/", {"format": "png", "strokes_only": True}, "application/json")
    run_tasks()
    file = as_owner.get(reverse("api-export-file", args=[Export.objects.get().pk])).getvalue()
    np.testing.assert_array_equal(np.array(Image.open(BytesIO(file))) == 9, labels == 9)


@pytest.mark.parametrize(
    "bad",
    [
        {"strokes": [{"value": 1, "points": [[1, 1], [2, 2]]}]},
        {"strokes": [{"value": 1, "width": 1, "points": [[1, 1]] * (MAX_POINTS + 1)}]},
        {"classes": {str(number): {} for number in range(1, 40)}},
        {"start": {"mode": "paint"}},
        {"start": {"mode": "select"}},
    ],
)
def test_a_bad_painting_changes_nothing(as_owner, partition, bad):
    url = reverse("change-partition", args=[partition.pk])
    answer = as_owner.post(url, bad | {"mode": "paint"}, "application/json")
    partition.refresh_from_db()
    assert (answer.status_code, partition.version) == (400, 0)


def test_a_set_painted_on_two_images_applies_to_those_that_arrive_later(
    partition, collection, add, finish
):
    paint(partition, *THREE_STROKES[:2], classes=NAMES)
    class_set = class_sets.save(partition, "Cover")
    second = ready(partitions.start_from(class_set, collection.images.get(path="1.tif")))
    paint(second, stroke(3, WATER), classes={3: Style("Water")})
    survey = surveys.start(class_sets.save(second, "Cover"))
    assert len(survey.partitions.get(image__path="0.tif").plan["strokes"]) == 2

    def arrive(name, seed):
        add({name: geotiff(landscape(seed))})
        finish()
        work_types.enqueue_recurring()
        run_tasks()
        return reports.refreshed(survey)

    table = arrive("later.tif", 2)
    assert [kind.name for kind in table.report.classes.values()] == ["Sand", "Forest", "Water"]
    assert len(table.members) == 3
    for row in table.report.rows[1:]:  # The first keeps the map that it was saved with.
        areas = [entry.pixels for entry in row.legend.values()]
        assert areas == pytest.approx(np.bincount(covers().ravel())[1:], rel=0.05)
    shared = shares.share(ready(table.members[2].partition), shares.ShareOptions("Map")).partition
    assert len(partitions.result_of(shared).legend) == 3
    surveys.take_new_images(survey, wanted=False)
    assert len(arrive("latest.tif", 3).members) == 3


def test_a_later_mask_is_offered_and_then_applies(as_owner, partition, finish):
    partitions.change(partition, msgspec.json.encode(clicked(SAND, (320, 400))))
    masks.save(partition.image, "", [Box(0, 369, WIDTH, 41)])
    finish()
    assert "areas to ignore have changed" in as_owner.get(partition.get_absolute_url()).text
    as_owner.post(reverse("renew-mask", args=[partition.pk]))
    partition = ready(partition)
    assert "have changed" not in as_owner.get(partition.get_absolute_url()).text
    [entry] = partitions.result_of(partition).legend
    assert entry.pixels / entry.share == pytest.approx(369 * WIDTH)


def test_one_persons_stroke_does_not_wait_for_anothers(partition, monkeypatch):
    other = ready(partitions.start(partition.owner, partition.image))
    both_inside, answers = threading.Barrier(2, timeout=20), []
    for one in (partition, other):
        partitions.result_of(one)  # The threads then need no database.
    monkeypatch.setattr(partitions, "_solved", lambda *_: both_inside.wait())
    thread = threading.Thread(target=lambda: answers.append(partitions.result_of(other)))
    thread.start()
    answers.append(partitions.result_of(partition))
    thread.join()
    assert sorted(answers) == [0, 1]
