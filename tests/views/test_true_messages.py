"""What a page says, in the cases where the usual sentence would be untrue."""

from io import BytesIO
from zipfile import ZipFile

from django.urls import reverse

from retrieval.models import DuplicateScan, Role, Search
from retrieval.services.catalogue import images, uploads
from retrieval.services.catalogue.filters import Filters
from retrieval.services.maintenance import cleanup
from retrieval.services.people import accounts
from retrieval.services.sharing import shares
from retrieval.services.sharing.shares import ShareOptions
from retrieval.views import duplicates
from tests.samples import damaged_png, materials, truncated_jpeg

OAK = materials()["oak/oak-09.jpg"]


def words(page):
    return " ".join(page.text.split())


def test_refused_files_are_listed_until_they_are_added(as_owner, as_teammate, collection, add):
    ZipFile(empty := BytesIO(), "w").close()
    assert not add({"cut.jpg": truncated_jpeg()}).added
    as_owner.post(
        reverse("upload", args=[collection.pk]),
        {"files": BytesIO(empty.getvalue()), "paths": "a.zip"},
    )
    add({"empty.zip": b"", "cut.jpg": OAK})
    listed = as_owner.get(reverse("api-refused", args=[collection.pk])).json()["results"]
    assert [one["name"] for one in listed] == ["empty.zip", "a.zip"]
    assert "2 of your files were not added" in words(as_owner.get(collection.get_absolute_url()))
    assert "not added" not in as_teammate.get(collection.get_absolute_url()).text


def test_finishing_an_upload_twice_gives_one_answer(as_owner, owner, collection):
    upload = uploads.begin(owner, collection, "a.jpg", len(OAK), "")
    uploads.append(upload, 0, len(OAK), BytesIO(OAK))
    first, second = (as_owner.post(reverse("api-upload", args=[upload.pk])).json() for _ in "12")
    assert (
        first == second == {"added": [collection.images.get().pk], "duplicates": 0, "refused": []}
    )
    assert uploads.begin(owner, collection, "a.jpg", len(OAK), "") != upload


def test_unreadable_files_that_stay_are_named(as_teammate, teammate, collection, add, finish):
    add({"theirs.png": damaged_png()})
    add({"mine.png": damaged_png()}, by=teammate)
    finish()
    page = as_teammate.post(reverse("remove-failed", args=[collection.pk]), follow=True)
    assert "1 unreadable file was removed" in page.text
    assert "1 remains" in page.text


def test_the_duplicates_page_moves_up_to_the_groups_that_are_left(
    as_owner, filled, add, monkeypatch
):
    monkeypatch.setattr(duplicates, "GROUPS_A_PAGE", 1)
    a, b, c, d, *_ = filled.images.values_list("pk", flat=True)
    DuplicateScan.objects.create(collection=filled, state="ready", groups=[[a, b], [c, d]])
    url = reverse("duplicates", args=[filled.pk])
    images.delete(filled.images.filter(pk=a))
    assert [{image.pk for image in one} for one in as_owner.get(url).context["groups"]] == [{c, d}]
    images.delete(filled.images.filter(pk=c))
    add({"copy.jpg": OAK})
    assert "1 image is still being indexed" in words(as_owner.get(url))


def test_a_shared_search_that_found_nothing_says_so(client, filled, search):
    share = shares.share(search(OAK, filters=Filters(tag="none")), ShareOptions("Page"))
    assert "This search found no images" in client.get(share.get_absolute_url()).text


def test_a_shared_page_outlives_its_search(as_owner, client, filled, search):
    saved = search(OAK)
    share = shares.share(saved, ShareOptions("Page"))
    assert "1 shared page stays" in as_owner.post(f"/searches/{saved.pk}/delete/", follow=True).text
    cleanup.remove_unused()
    assert as_owner.get(saved.get_absolute_url()).status_code == 404
    assert len(client.get(share.get_absolute_url()).context["hits"]) == 12
    shares.revoke(share)
    cleanup.remove_unused()
    assert not Search.objects.exists()


def test_a_link_that_no_longer_works_is_listed_so(as_teammate, teammate, filled, search):
    grant = accounts.grant(filled, teammate, Role.MANAGER)
    shares.share(search(OAK, by=teammate), ShareOptions("Page"))
    assert "Anyone with the link" in as_teammate.get(reverse("shares")).text
    grant.delete()
    assert "Anyone with the link" not in as_teammate.get(reverse("shares")).text
    assert as_teammate.get(reverse("api-shares")).json()["results"][0]["is_dead_link"]


def test_wrong_share_passwords_stay_on_the_password_page(client, filled, search):
    url = shares.share(search(OAK), ShareOptions("Page", password="right")).get_absolute_url()
    *_, last = (client.post(url, {"password": "wrong"}) for _ in range(6))
    assert (last.status_code, last.templates[0].name) == (429, "shares/locked.html")
