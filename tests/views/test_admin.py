import pytest
from django.urls import reverse

from retrieval.models import Collection, Feature, Job
from retrieval.services.catalogue import collections
from tests.samples import damaged_png

COLLECTIONS = reverse("admin:retrieval_collection_changelist")
IMAGES = reverse("admin:retrieval_image_changelist")


def test_the_list_shows_thumbnails_and_state(as_owner, filled):
    page = as_owner.get(COLLECTIONS).text
    assert page.count("thumbnail.jpg") == 4
    assert '"field-state">Ready' in page


@pytest.mark.parametrize(("action", "jobs"), [("extract_again", 13), ("retry_failed", 1)])
def test_actions_owe_work(as_owner, filled, add, finish, action, jobs):
    add({"cut.jpg": damaged_png()})
    finish()
    as_owner.post(COLLECTIONS, {"action": action, "_selected_action": [filled.pk]})
    assert Job.objects.count() == jobs


def test_deleting_images_keeps_the_counts(as_owner, filled):
    chosen = list(filled.images.values_list("pk", flat=True)[:5])
    as_owner.post(IMAGES, {"action": "delete_selected", "_selected_action": chosen, "post": "yes"})
    filled.refresh_from_db()
    assert filled.ready_count == filled.feature_sets.get().size == 7


def test_deleting_a_collection_takes_its_features(as_owner, filled):
    as_owner.post(reverse("admin:retrieval_collection_delete", args=[filled.pk]), {"post": "yes"})
    assert (Collection.objects.count(), Feature.objects.count()) == (0, 0)


def test_an_edit_does_not_undo_a_workers_counts(filled):
    filled.name, filled.ready_count = "Renamed", 0
    collections.save(filled)
    filled.refresh_from_db()
    assert (filled.name, filled.ready_count) == ("Renamed", 12)


def test_staff_manage_collections_but_not_users(as_teammate, teammate, filled):
    assert as_teammate.get(COLLECTIONS).status_code == 302
    teammate.is_staff = True
    teammate.save()
    assert as_teammate.get(COLLECTIONS).status_code == 200
    assert as_teammate.get(reverse("admin:auth_user_changelist")).status_code == 403
