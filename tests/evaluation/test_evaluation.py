import numpy as np
import pytest

from retrieval.errors import InvalidRequestError
from retrieval.evaluation import Trial, label, labelled_folder, metrics
from retrieval.methods import get_method
from tests.samples import encode, grating, truncated_jpeg, write

METHOD = get_method("radon-gabor")


def stripes(**periods):
    return {
        f"{name}/{n}.png": encode(grating(17 * n + place, period))
        for place, (name, period) in enumerate(periods.items())
        for n in range(10)
    }


def report(folder, protocol="held-out"):
    return Trial(METHOD, labelled_folder(folder, print), protocol).report(METHOD.ranking())


def test_metrics_on_a_worked_example():
    hits = np.array([True, False, False, True, True])
    assert metrics.average_precision(hits) == pytest.approx((1 + 2 / 4 + 3 / 5) / 3)
    assert metrics.precision_at(hits, 4) == 0.5
    assert metrics.precision_curve(hits).tolist() == [1] * 7 + [0.6] * 14


def test_the_class_is_the_first_folder_that_differs():
    paths = ["set/oak/a/1.png", "set/oak/b/1.png", "set/ash/1.png", "set/loose.png"]
    assert label(paths) == ["oak", "oak", "ash", ""]


@pytest.mark.parametrize("paths", [[], ["a.png"], ["oak/1.png", "oak/2.png"]])
def test_fewer_than_two_classes_are_refused(paths):
    with pytest.raises(InvalidRequestError, match="two or more folders"):
        label(paths)


def test_every_fifth_image_is_held_out(tmp_path):
    found = report(write(tmp_path, stripes(fine=5, coarse=20)))
    assert (found.queries, found.images, found.map) == (4, 16, 100)
    assert found.precision_at == {"1": 100, "5": 100, "10": 80}
    assert found.worst == []


def test_classes_that_look_alike_score_low(tmp_path):
    found = report(write(tmp_path, stripes(a=10, b=10, c=20)), "all")
    assert (found.queries, found.images, found.classes["c"]["map"]) == (30, 30, 100)
    assert found.classes["a"]["map"] < 80
    assert all(miss.query < 20 for miss in found.worst)


def test_bad_files_are_named_and_left_out(tmp_path):
    extras = {"fine/cut.jpg": truncated_jpeg(), "fine/notes.txt": b"text", "Thumbs.db": b""}
    write(tmp_path, stripes(fine=5, coarse=20) | extras)
    skipped = {}
    trial = Trial(METHOD, labelled_folder(tmp_path, skipped.__setitem__))
    assert (list(skipped), list(trial.unreadable)) == (["fine/notes.txt"], ["fine/cut.jpg"])
    assert trial.report(METHOD.ranking()).map == 100
