import random
import time
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from retrieval.methods import get_method
from retrieval.methods.radon_gabor import RadonGabor
from retrieval.models import Feature, Job
from retrieval.services import work_types
from retrieval.services.background import leases, runner
from retrieval.services.catalogue import images
from retrieval.services.files import renditions
from retrieval.services.indexing import extraction, feature_sets
from tests.samples import damaged_png, encode, few_materials, grating, noise, paths
from tests.work import extract_one_batch, indexing_is_pending


def counts(collection):
    return collection.ready_count, collection.pending_count, collection.failed_count


def test_an_image_gets_measures_and_features(collection, add, finish):
    add({"a.png": encode(grating(30))})
    finish()
    image = collection.images.get()
    assert (image.state, round(image.orientation), round(image.directionality, 1)) == (
        "ready",
        30,
        1,
    )
    assert len(image.features.get().blob) == 4 * 50
    assert counts(collection) == (1, 0, 0)


def test_a_damaged_file_fails_alone_and_can_be_retried(collection, add, finish):
    add({"cut.jpg": damaged_png(), **few_materials()})
    finish()
    assert "cut short" in collection.images.get(state="failed").error
    assert counts(collection) == (12, 0, 1)
    assert images.retry(collection.images.all()) == 1
    collection.refresh_from_db()
    assert counts(collection) == (12, 1, 0)


def test_a_methods_fault_on_one_image_spares_the_batch(collection, add, finish, monkeypatch):
    describe = RadonGabor.describe

    def fussy(self, pictures):
        if any(len(picture.pixels) == 9 for picture in pictures):
            raise ZeroDivisionError
        return describe(self, pictures)

    monkeypatch.setattr(RadonGabor, "describe", fussy)
    add({"odd.png": encode(noise(0, (9, 9))), **few_materials()})
    finish()
    assert collection.images.get(state="failed").path == "odd.png"


def test_another_methods_failure_leaves_an_image_searchable(filled, finish):
    default_storage.delete(filled.images.first().original.file_name)
    feature_sets.ensure(filled, "dtcwt-shape")
    finish()
    assert counts(filled) == (12, 0, 0)
    assert feature_sets.progress(filled, "dtcwt-shape") == feature_sets.Progress(11, 11)


def test_a_full_disk_is_not_held_against_the_images(collection, add, finish, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    add(few_materials())
    with monkeypatch.context() as patch:
        patch.setattr(renditions.Rendition, "save", full)
        for _ in range(runner.MAX_ATTEMPTS + 1):
            assert work_types.run_next_indexing()
            assert "No space left" in feature_sets.progress(collection).problem
            assert not indexing_is_pending()
            collection.feature_sets.update(paused_until=None)
    finish()
    assert counts(collection) == (12, 0, 0)


def test_held_jobs_are_left_alone_until_the_lease_runs_out(collection, add, finish):
    add(few_materials())
    Job.objects.update(leased_until=timezone.now() + leases.TERM, attempts=1)
    assert not indexing_is_pending()
    assert not work_types.run_next_indexing()
    Job.objects.update(leased_until=timezone.now())
    assert indexing_is_pending()
    finish()
    assert counts(collection) == (12, 0, 0)


def test_an_image_that_keeps_crashing_the_worker_is_set_aside(collection, add, finish):
    culprit = add(few_materials()).added[3]
    Job.objects.update(attempts=1)
    Job.objects.filter(image=culprit).update(attempts=runner.MAX_ATTEMPTS)
    finish()
    assert "crashed" in collection.images.get(pk=culprit).error
    assert counts(collection) == (11, 0, 1)


def test_an_image_deleted_during_its_extraction_stays_deleted(collection, add, finish, monkeypatch):
    doomed = add(few_materials()).added[0]
    describe = RadonGabor.describe

    def interrupted(self, pictures):
        images.delete(collection.images.filter(pk=doomed))
        return describe(self, pictures)

    monkeypatch.setattr(RadonGabor, "describe", interrupted)
    finish()
    assert counts(collection) == (11, 0, 0)
    assert collection.images.count() == Feature.objects.count() == 11


def test_extracting_again_replaces_the_features(filled, finish):
    before = sorted(Feature.objects.values_list("image", "blob"))
    Feature.objects.update(blob=bytes(200))
    images.extract_again(filled.images.all())
    finish()
    assert sorted(Feature.objects.values_list("image", "blob")) == before
    assert feature_sets.ensure(filled).size == 12


def test_a_new_recipe_is_extracted_in_place_of_the_old(filled, finish, monkeypatch):
    monkeypatch.setattr(RadonGabor, "recipe", "v2")
    feature_sets.renew_outdated()
    assert feature_sets.progress(filled).left == 12
    finish()
    assert list(filled.feature_sets.values_list("recipe", "size")) == [("v2", 12)]


@pytest.mark.django_db(transaction=True)
def test_a_lease_is_renewed_while_it_is_held(add, monkeypatch):
    monkeypatch.setattr(leases, "TERM", timedelta(seconds=0.2))
    add({"a.png": encode(noise())})
    with leases.claim(Job.objects.all(), 1) as held:
        first_term = held.get().leased_until
        time.sleep(0.6)
        assert held.get().leased_until > first_term
    assert Job.objects.get().lease is None


def test_an_upload_does_not_wait_behind_someone_elses_import(
    add, collection, teammate, monkeypatch
):
    monkeypatch.setattr(extraction.Extraction, "batch_size", 1)
    add({f"{n}.png": encode(noise(n, (8, 8))) for n in range(60)})
    [late] = add({"late.png": encode(noise())}, by=teammate).added
    random.seed(0)
    for _ in range(10):
        extract_one_batch()
    assert collection.images.get(pk=late).state == "ready"


def test_a_new_version_of_a_method_never_mixes_with_the_old(filled, search, finish, monkeypatch):
    method, query = get_method("radon-gabor"), encode(noise())
    before = paths(search(query))
    monkeypatch.setattr(method, "recipe", "the next version")
    monkeypatch.setattr(extraction.Extraction, "batch_size", 5)
    assert search(query).missed_count == 12
    extract_one_batch()
    partly = search(query)
    assert (len(paths(partly)), partly.missed_count) == (5, 7)
    assert paths(partly) == [path for path in before if path in paths(partly)]
    finish()
    assert paths(search(query)) == before
