import pytest
from django.urls import reverse

from retrieval.errors import InvalidRequestError
from retrieval.models import Evaluation
from retrieval.services.background import runner
from retrieval.services.catalogue import images
from retrieval.services.indexing import feature_sets
from retrieval.services.search import evaluations
from tests.samples import encode, noise
from tests.work import run_tasks


def test_another_method_is_extracted_on_demand_and_kept_current(as_owner, filled, add, finish):
    url = reverse("search-by-image", args=[filled.images.first().pk])
    page = as_owner.post(url, {"method": "dtcwt-shape"}, follow=True)
    assert "0 of 12 searchable" in page.text
    add({"late.png": encode(noise())})
    finish()
    assert feature_sets.progress(filled, "dtcwt-shape").done == 13


def test_an_image_matches_its_own_tiles(as_owner, filled, finish):
    feature_sets.ensure(filled, "dtcwt-shape")
    finish()
    pk = filled.images.first().pk
    url = as_owner.post(reverse("search-by-image", args=[pk]), {"method": "dtcwt-shape"}).url
    context = as_owner.get(f"{url}results/1/").context
    assert context["tiles"][0] == context["tiles"][1]
    assert sorted(context["tiles"][0]) == list(range(1, 10))


def test_only_ones_own_search_can_be_put_beside_another(as_owner, as_teammate, filled):
    url = reverse("search-by-image", args=[filled.images.first().pk])
    own, theirs = as_owner.post(url).url, as_teammate.post(url).url
    for beside, status in ((own.split("/")[2], 200), (theirs.split("/")[2], 404), ("x", 404)):
        assert as_owner.get(own, {"beside": beside}).status_code == status


def test_only_managers_change_the_main_method(as_teammate, filled):
    url = reverse("set-method", args=[filled.pk])
    assert as_teammate.post(url, {"method": "dtcwt-shape"}).status_code == 404


def test_a_collection_without_classes_cannot_be_evaluated(as_owner, collection, add, finish):
    add({"a.png": encode(noise())})
    finish()
    assert "two or more folders" in as_owner.get(reverse("evaluations", args=[collection.pk])).text
    with pytest.raises(InvalidRequestError):
        evaluations.start(collection, ["radon-gabor"])


def test_a_report_outlives_its_images(as_owner, filled):
    evaluation = evaluations.start(filled, ["radon-gabor", "dtcwt-shape"])
    run_tasks()
    images.delete(filled.images.all())
    assert "3 queries against 9 images" in as_owner.get(evaluation.get_absolute_url()).text


def test_an_evaluation_that_keeps_killing_its_worker_is_given_up(as_owner, filled):
    evaluation = evaluations.start(filled, ["radon-gabor"])
    Evaluation.objects.update(attempts=runner.MAX_ATTEMPTS)
    run_tasks()
    assert "crashed on this 4 times" in as_owner.get(evaluation.get_absolute_url()).text
    assert Evaluation.objects.get().state == "failed"
