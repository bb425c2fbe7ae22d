from io import BytesIO

import pytest

from retrieval.evaluation import Trial, labelled_folder
from retrieval.imaging import read_picture
from retrieval.methods import METHODS, Searcher
from retrieval.models import Calibration
from retrieval.services.catalogue import collections, images
from retrieval.services.indexing import feature_sets
from tests.samples import few_materials, hits, materials, write
from tests.work import extract_one_batch

QUERY = materials()["oak/oak-09.jpg"]


@pytest.fixture(params=["texture", "dtcwt-shape"])
def collection(request, db):
    return collections.get_or_create("Samples", request.param)


@pytest.fixture
def find(search):
    def find(collection):
        return {hit.image.path: hit.score for hit in hits(search(QUERY, among=[collection]))}

    return find


def test_a_search_before_any_image_does_not_spoil_later_ones(collection, add, find):
    assert find(collection) == {}
    add(few_materials())
    extract_one_batch()
    assert not Calibration.objects.exists()
    assert next(iter(find(collection))).startswith("oak")


def test_the_order_of_uploads_does_not_matter(filled, add, finish, find):
    other = collections.get_or_create("Other", filled.method)
    for name, data in reversed(few_materials().items()):
        add({name: data}, to=other)
        finish()
        find(other)
    assert find(other) == pytest.approx(find(filled), abs=5e-3)


def test_the_calibration_follows_deletions_and_leaves_one_index(filled, finish, find, settings):
    before = Calibration.objects.get().key
    images.delete(filled.images.filter(path__startswith="brick"))
    assert len(find(filled)) == 8
    finish()
    assert len(find(filled)) == 8
    [folder] = (settings.INDEX_DIR / feature_sets.ensure(filled).key).iterdir()
    assert folder.name == Calibration.objects.get().key != before


def test_an_emptied_collection_can_be_filled_again(filled, add, finish, find):
    images.delete(filled.images.all())
    finish()
    assert find(filled) == {}
    add({"a.jpg": QUERY})
    finish()
    assert list(find(filled)) == ["a.jpg"]


def test_the_evaluation_ranks_as_the_site_does(filled, find, tmp_path):
    method = METHODS[filled.method]
    labelled = labelled_folder(write(tmp_path, few_materials()), print)
    trial = Trial(method, labelled, "all")
    searcher = Searcher.fitted(method.ranking(), trial.collection, trial.sample)
    ids, scores, *_ = searcher.search(method.describe([read_picture(BytesIO(QUERY))])[0], 12)
    expected = {labelled[pk].name: score for pk, score in zip(ids, scores, strict=True)}
    assert find(filled) == pytest.approx(expected, abs=5e-3)
