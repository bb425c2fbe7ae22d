"""Every way of saving a picture finds it first, through the page and the API."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.formats import RGB, SAVED
from tests.samples import encode, few_materials, paths


def test_as_a_query(as_owner, textured):
    walls = textured(few_materials(("denim", "moss", "oak"), 3) | {"twin.png": encode(RGB)})
    for kind, data in SAVED.items():
        form = {"query": SimpleUploadedFile("wrong ending.txt", data)}
        page = as_owner.post(reverse("search-by-file", args=[walls.pk]), form, follow=True)
        form = {"files": SimpleUploadedFile("a.png", data), "collections": walls.pk}
        first = as_owner.post("/api/v1/searches/", form).json()["results"][0]
        assert paths(page.context["search"])[0] == first["image"]["path"] == "twin.png", kind


def test_as_an_upload(as_owner, textured, finish, search):
    walls = textured(few_materials(("denim", "moss", "oak"), 3))
    form = {"files": [SimpleUploadedFile(f"{kind}.dat", data) for kind, data in SAVED.items()]}
    assert as_owner.post(reverse("upload", args=[walls.pk]), form).json()["added"] == len(SAVED)
    finish()
    found = paths(search(encode(RGB), among=[walls]))
    assert set(found[: len(SAVED)]) == {f"{kind}.dat" for kind in SAVED}
