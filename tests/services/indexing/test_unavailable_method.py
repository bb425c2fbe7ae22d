import pytest
from django.urls import reverse

from retrieval.errors import MethodUnavailableError
from retrieval.methods import dinov2
from retrieval.models import Collection, FeatureSet
from retrieval.services.catalogue import collections
from retrieval.services.indexing import feature_sets
from tests.samples import few_materials, installed
from tests.work import indexing_is_pending


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setattr(dinov2, "find_spec", lambda name: None)


@pytest.fixture
def fresh_model():
    installed("deep")
    dinov2._model.cache_clear()


def created(client, contents):
    client.post(reverse("new-collection"), {"name": contents, "contents": contents})
    return Collection.objects.get(name=contents).method


def test_a_new_collection_gets_the_method_for_its_contents(as_owner):
    installed("deep")
    methods = [created(as_owner, contents) for contents in ("surfaces", "aerial", "photographs")]
    assert methods == ["texture", "deep", "deep"]


def test_without_the_extra_pages_say_what_to_do(as_owner, filled, without_extra):
    assert "make deep" in as_owner.get(reverse("new-collection")).text
    assert created(as_owner, "photographs") == "texture"
    url = reverse("search-by-image", args=[filled.images.first().pk])
    assert "make deep" in as_owner.post(url, {"method": "deep"}).text
    with pytest.raises(MethodUnavailableError):
        collections.set_method(filled, "deep")


def test_a_model_that_cannot_load_stops_only_its_own_method(
    as_owner, add, finish, fresh_model, monkeypatch, tmp_path
):
    monkeypatch.setenv("TEXSITE_MODEL_DIR", str(tmp_path))
    photos = collections.get_or_create("Photos", "deep")
    add(few_materials(cuts=1), to=photos)
    finish()
    photos.refresh_from_db()
    assert "set TEXSITE_MODEL_DIR" in as_owner.get(photos.get_absolute_url()).text
    assert (photos.ready_count, feature_sets.progress(photos, "texture").done) == (3, 3)
    assert not indexing_is_pending()

    dinov2.load().save_pretrained(tmp_path)
    FeatureSet.objects.update(paused_until=None)
    finish()
    assert feature_sets.progress(photos) == feature_sets.Progress(3, 3, problem="")
