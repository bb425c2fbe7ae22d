import pytest
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from retrieval.services.files import renditions
from tests.samples import damaged_png, encode, grating, noise


def test_an_upload_keeps_folders_and_reports_each_file(as_owner, collection):
    files = [SimpleUploadedFile("file", data) for data in (encode(noise()), b"text")]
    form = {"files": files, "paths": ["wood/é.png", "notes.txt"]}
    answer = as_owner.post(reverse("upload", args=[collection.pk]), form).json()
    assert (answer["added"], answer["refused"][0]["name"]) == (1, "notes.txt")
    assert collection.images.get().path == "wood/é.png"


def test_the_grid_pages_through_every_image(as_owner, collection, add, finish):
    ids = add({f"{n}.png": encode(noise(n, (8, 8))) for n in range(70)}).added
    finish()
    first = as_owner.get(collection.get_absolute_url()).context
    url = reverse("collection-grid", args=[collection.pk])
    second = as_owner.get(url, first["next"]._asdict()).context
    assert [image.pk for image in first["images"] + second["images"]] == ids[::-1]
    assert second["next"] is None
    assert as_owner.get(url, {"after": "x"}).status_code == 400


def test_failures_are_listed_and_can_be_removed(as_owner, collection, add, finish):
    add({"cut.jpg": damaged_png()})
    finish()
    assert "cut short" in as_owner.get(collection.get_absolute_url()).text
    as_owner.post(reverse("remove-failed", args=[collection.pk]))
    assert not collection.images.exists()


@pytest.mark.parametrize(
    ("levels", "expected"),
    [(grating(30), 'transform="rotate(-30)"'), (0 * noise(), "the image is flat")],
    ids=["lines", "flat"],
)
def test_the_image_page_explains_the_texture(as_owner, collection, add, finish, levels, expected):
    add({"a.png": encode(levels)})
    finish()
    assert expected in as_owner.get(collection.images.get().get_absolute_url()).text


def test_names_stay_text(as_owner, collection, add, finish):
    add({'"><script>x.png': encode(noise())})
    finish()
    image = collection.images.get()
    search = as_owner.post(reverse("search-by-image", args=[image.pk])).url
    admin = reverse("admin:retrieval_image_changelist")
    for url in (collection.get_absolute_url(), image.get_absolute_url(), search, admin):
        assert "&lt;script&gt;x" in as_owner.get(url).text
        assert "<script>x" not in as_owner.get(url).text


def test_a_missing_thumbnail_is_made_again(as_owner, filled):
    image = filled.images.first()
    url = reverse("image-rendition", args=[image.pk, "thumbnail"])
    before = as_owner.get(url).getvalue()
    storages["derived"].delete(renditions.THUMBNAIL.file_name(image.reading))
    assert as_owner.get(url).getvalue() == before


def test_an_original_downloads_unchanged(as_owner, add):
    data = encode(noise())
    [pk] = add({"a.html": data}).added
    response = as_owner.get(reverse("image-original", args=[pk]))
    assert response["Content-Type"] == "application/octet-stream"
    assert response.getvalue() == data


def test_a_bad_query_returns_to_its_page_with_the_cause(as_owner, filled):
    response = as_owner.post(
        reverse("search-by-file", args=[filled.pk]),
        {"query": SimpleUploadedFile("notes.txt", b"text")},
        headers={"Referer": filled.get_absolute_url()},
        follow=True,
    )
    assert "notes.txt: This is not an image" in response.text


def test_a_search_during_indexing_says_what_it_missed(as_owner, filled, add, finish):
    add({"late.png": encode(noise())})
    url = as_owner.post(reverse("search-by-image", args=[filled.images.first().pk])).url
    assert "12 of 13 searchable" in as_owner.get(url).text
    finish()
    assert "1 image was not yet indexed" in as_owner.get(url).text


def test_a_search_is_its_owners_alone(as_owner, as_teammate, filled):
    url = as_owner.post(reverse("search-by-image", args=[filled.images.first().pk])).url
    for page in (url, f"{url}examples/0/crop.jpg", f"{url}results/"):
        assert as_owner.get(page).status_code == 200
        assert as_teammate.get(page).status_code == 404


def test_members_delete_only_their_own_uploads(as_teammate, teammate, collection, add):
    [theirs] = add({"a.png": encode(noise(1))}).added
    [own] = add({"b.png": encode(noise(2))}, by=teammate).added
    for pk in (theirs, own):
        as_teammate.post(reverse("delete-image", args=[pk]))
    assert collection.images.get().pk == theirs


@pytest.mark.parametrize("name", ["new-collection", "demo"])
def test_only_staff_create_collections(as_teammate, name):
    assert as_teammate.post(reverse(name), {"name": "Mine"}).status_code == 403
