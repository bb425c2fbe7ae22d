from io import BytesIO

import pytest
from django.urls import reverse
from django.utils import timezone
from PIL import ExifTags, Image

from retrieval.errors import NotAllowedError
from retrieval.models import Role, Search, Share
from retrieval.services.catalogue import collections, images
from retrieval.services.partitioning import partitions
from retrieval.services.people import accounts
from retrieval.services.search import examples, searches
from retrieval.services.search.search_requests import SearchRequest
from retrieval.services.sharing import shares
from retrieval.services.sharing.shares import ShareOptions
from tests.rasters import geotiff, landscape
from tests.samples import encode, few_materials, materials, noise
from tests.work import run_tasks

OAK = materials()["oak/oak-09.jpg"]


@pytest.fixture
def link(filled, search):
    def link(**terms):
        return shares.share(search(OAK), ShareOptions("Oak", **terms)).get_absolute_url()

    return link


def names(response):
    return [hit.image.name for hit, _ in response.context["hits"]]


def test_a_page_stays_as_its_author_saw_it_less_what_is_deleted(client, link, filled, add, finish):
    url = link()
    first, *rest = names(client.get(url))
    add({"new.jpg": OAK, **few_materials(["moss"])})
    finish()
    assert names(client.get(url)) == [first, *rest]
    images.delete(filled.images.filter(path__endswith=first))
    assert names(client.get(url)) == rest
    assert client.get(f"{url}1/thumbnail.jpg").status_code == 404


def test_a_deleted_example_is_gone_too(client, as_owner, filled, owner):
    image = filled.images.first()
    found = searches.run(owner, SearchRequest([filled], [examples.of_image(image)]))
    url = shares.share(found, ShareOptions("Like this")).get_absolute_url()
    assert client.get(f"{url}examples/0.jpg").status_code == 200
    images.delete(filled.images.filter(pk=image.pk))
    assert client.get(f"{url}examples/0.jpg").status_code == 404
    assert image.name not in client.get(url).text
    assert as_owner.get(f"{found.get_absolute_url()}examples/0/preview.jpg").status_code == 404
    assert "has been deleted" in as_owner.get(found.get_absolute_url()).text


def test_a_link_opens_its_pictures_and_nothing_else(client, link, owner):
    owner.username = "owner@example.org"
    owner.save()
    url = link(shown=3)
    page = client.get(url)
    assert not any(text in page.text for text in ("oak/", "example.org", "/images/", "Samples"))
    assert client.get(f"{url}3/preview.jpg").status_code == 200
    for rest in ("4/thumbnail.jpg", "0/thumbnail.jpg", "1/original/", "examples/1.jpg"):
        assert client.get(url + rest).status_code == 404
    assert client.post(f"{url}comments/", {"text": "Hello"}).status_code == 404
    assert client.get(f"{link(allows_originals=True)}1/original/").status_code == 200
    assert page["Referrer-Policy"] == "strict-origin"
    assert "no-store" in client.get(f"{url}1/thumbnail.jpg")["Cache-Control"]


def test_pictures_carry_no_exif(client, add, finish, search):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    add({"a.jpg": (data := encode(noise(), "JPEG", exif=exif, comment="at home"))})
    finish()
    assert Image.open(BytesIO(data)).getexif()
    url = shares.share(search(data), ShareOptions("Page")).get_absolute_url()
    for rest in ("1/thumbnail.jpg", "1/preview.jpg", "examples/0.jpg"):
        picture = client.get(url + rest).getvalue()
        assert not Image.open(BytesIO(picture)).getexif()
        assert b"at home" not in picture


def test_the_password_covers_the_pictures_and_cannot_be_guessed_at(client, link):
    url, other = link(password="open sesame"), link(password="another")
    assert "Oak" not in client.get(url).text
    assert client.get(f"{url}1/thumbnail.jpg").status_code == 403
    assert client.post(url, {"password": "open sesame"}).url == url
    assert client.get(f"{url}1/thumbnail.jpg").status_code == 200
    assert client.get(f"{other}1/thumbnail.jpg").status_code == 403
    for _ in range(5):
        assert client.post(other, {"password": "wrong"}).status_code == 403
    assert client.post(other, {"password": "another"}).status_code == 429


def test_expiry_and_revoking_work_at_once(client, as_owner, link):
    expiring, revoked = link(days=1), link()
    Share.objects.exclude(expires_at=None).update(expires_at=timezone.now())
    as_owner.post(reverse("revoke-share", args=[Share.objects.get(expires_at=None).pk]))
    for url in (expiring, revoked):
        assert client.get(url).status_code == client.get(f"{url}1/preview.jpg").status_code == 404


def test_a_shared_search_is_not_tidied_away(link):
    link()
    Search.objects.update(created_at=timezone.now() - searches.RETENTION)
    searches.remove_old()
    assert Share.objects.exists()


def test_only_a_manager_of_every_collection_shows_a_page_to_outsiders(
    client, as_stranger, filled, teammate, stranger, team, search, add, finish
):
    other = collections.get_or_create("Other", "radon-gabor")
    add(few_materials(["moss"]), to=other)
    finish()
    accounts.grant(filled, teammate, Role.MANAGER)
    accounts.grant(other, teammate, Role.VIEWER)
    stranger.teams.add(team)
    example = examples.of_image(other.images.first())
    for found in (
        search(OAK, among=[filled, other], by=teammate),
        searches.run(teammate, SearchRequest([filled], [example])),
    ):
        with pytest.raises(NotAllowedError):
            shares.share(found, ShareOptions("Link"))
    for_the_team = shares.share(found, ShareOptions("Team", team=team)).get_absolute_url()
    assert as_stranger.get(for_the_team).status_code == 404

    accounts.grant(other, teammate, Role.MANAGER)
    url = shares.share(found, ShareOptions("Link")).get_absolute_url()
    assert as_stranger.get(for_the_team).status_code == client.get(url).status_code == 200
    accounts.grant(other, teammate, Role.VIEWER)
    assert client.get(url).status_code == 404


def test_comments_titles_and_notes_stay_text(as_teammate, filled, search, team):
    text = "<script>x</script>"
    url = shares.share(search(OAK), ShareOptions(text, text, team)).get_absolute_url()
    for about in ("", "?place=2"):
        as_teammate.post(f"{url}comments/{about}", {"text": text})
    page = as_teammate.get(url)
    assert [len(comments) for _, comments in page.context["hits"][:3]] == [0, 1, 0]
    assert page.text.count("&lt;script&gt;x") == 5
    assert text not in page.text + as_teammate.get(reverse("shares")).text
    assert "unsafe" not in page["Content-Security-Policy"]


def test_a_shared_partition_is_frozen_and_hides_its_place(client, owner, collection, add, finish):
    add({"site/a.tif": geotiff(landscape())})
    finish()
    partition = partitions.start(owner, collection.images.get())
    run_tasks()
    partition.preparation.refresh_from_db()
    partitions.change(partition, b'{"clicks": [{"x": 9, "y": 9}]}')
    url = shares.share(partition, ShareOptions("Map")).get_absolute_url()
    before = client.get(f"{url}classes/0/0/0").content
    partitions.change(partition, b'{"mode": "cluster"}')
    partition.delete()
    assert client.get(f"{url}classes/0/0/0").content == before
    assert not any(text in client.get(url).text for text in ("transform", "site/"))


def test_a_newer_image_with_an_old_id_is_not_on_the_page(client, link, filled):
    url = link()
    filled.images.update(created_at=timezone.now())
    assert client.get(f"{url}1/thumbnail.jpg").status_code == 404


def test_a_manager_of_part_of_a_page_can_revoke_it_but_not_open_it(
    as_teammate, teammate, filled, textured, search
):
    other = textured(few_materials(["moss"]))
    accounts.grant(filled, teammate, Role.MANAGER)
    share = shares.share(search(OAK, among=[filled, other], method="texture"), ShareOptions("Both"))
    for url in ("/shares/", "/api/v1/shares/"):
        assert "Both" in as_teammate.get(url).text
        assert share.token not in as_teammate.get(url).text
    collections.delete(filled)
    assert len(shares.hits(share)) == 4
