import pytest
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.rasters import geotiff, landscape
from tests.samples import encode, few_materials, materials, noise
from tests.work import run_tasks


@pytest.fixture
def call(as_owner):
    def call(method, path, status=None, /, **body):
        url = path if "://" in path else f"/api/v1/{path}/"
        response = getattr(as_owner, method)(url, body, content_type="application/json")
        assert response.status_code == status or (not status and response.status_code < 300)
        return (
            response.json() if "json" in response.get("Content-Type", "") else response.getvalue()
        )

    return call


def test_upload_search_refine_and_share(call, as_owner, client, finish):
    pk = call("post", "collections", name="Cloth")["id"]
    files = few_materials() | {"notes.txt": b"text"}
    form = {"files": [SimpleUploadedFile("x", data) for data in files.values()], "paths": [*files]}
    receipt = as_owner.post(f"/api/v1/collections/{pk}/images/", form).json()
    assert (len(receipt["added"]), receipt["refused"][0]["name"]) == (12, "notes.txt")
    assert call("get", f"collections/{pk}/progress")["is_busy"]
    finish()

    query = {"files": SimpleUploadedFile("q", materials()["oak/oak-09.jpg"]), "collections": pk}
    search = as_owner.post("/api/v1/searches/", query | {"crop": "0,0,200,200"}).json()
    ids = [hit["image"]["id"] for hit in search["results"]]
    assert search["results"][0]["image"]["path"].startswith("oak/")
    refined = call("post", f"searches/{search['id']}/refine", dislike=ids[:1], folder="oak")
    assert {hit["image"]["id"] for hit in refined["results"]} == set(ids[1:4])
    assert refined["examples"][0]["box"] == [0, 0, 200, 200]

    assert call("post", "tags", images=ids[:2], add=["Hall"]) == {"count": 2}
    assert len(call("get", f"collections/{pk}/images", tag="hall")["results"]) == 2
    share = call("post", "shares", search=refined["id"], title="Oak")
    assert client.get(share["url"]).status_code == 200
    call("delete", f"shares/{share['id']}")
    assert client.get(share["url"]).status_code == 404


def test_a_large_file_is_sent_in_chunks(call, as_owner, collection):
    data = encode(noise())
    asked = {"path": "a/b.png", "size": len(data), "fingerprint": "1"}
    url = f"uploads/{call('post', f'collections/{collection.pk}/uploads', **asked)['id']}"
    for offset in (0, 0, 9000):
        as_owner.put(f"/api/v1/{url}/?offset={offset}", data[offset : offset + 9000])
    [pk] = call("post", url)["added"]
    assert call("get", f"images/{pk}/original") == data


def test_partition_and_export(call, add, finish):
    [image] = add({"a.tif": geotiff(landscape())}).added
    finish()
    url = f"partitions/{call('post', 'partitions', image=image)['id']}"
    call("put", f"{url}/plan", 400, clicks=[{"x": 9, "y": 9}])
    run_tasks()
    assert call("put", f"{url}/plan", clicks=[{"x": 9, "y": 9}])["classes"][0]["hectares"] > 0
    export = call("post", f"{url}/exports", format="png")
    run_tasks()
    assert call("get", export["file"]).startswith(b"\x89PNG")


def test_lists_are_paged(call, filled):
    search = call("post", "searches", collections=[filled.pk], images=[filled.images.first().pk])
    for path in (f"collections/{filled.pk}/images", f"searches/{search['id']}/results"):
        pages = [call("get", path, limit=5)]
        while pages[-1]["next"]:
            pages.append(call("get", pages[-1]["next"]))
        assert [len(page["results"]) for page in pages] == [5, 5, 2]


def test_errors_have_one_shape(call, client, as_owner, filled):
    too_many = {"files": [SimpleUploadedFile("x", b"x") for _ in range(501)]}
    errors = [
        client.get("/api/v1/me/").json(),
        call("get", "images/999", 404),
        call("get", "nothing", 404),
        call("put", "me", 405),
        call("post", "collections", 400, name="Samples"),
        call("post", "searches", 400, collections=[filled.pk]),
        as_owner.post("/api/v1/searches/", b"{", "application/json").json(),
        as_owner.post(f"/api/v1/collections/{filled.pk}/images/", too_many).json(),
    ]
    assert all(set(error["error"]) == {"code", "message", "fields"} for error in errors)
    assert "name" in errors[4]["error"]["fields"]


def test_a_flood_of_requests_is_slowed(as_owner, monkeypatch):
    monkeypatch.setattr(
        "rest_framework.throttling.UserRateThrottle.THROTTLE_RATES", {"user": "3/min"}
    )
    cache.clear()
    *_, last = (as_owner.get("/api/v1/me/") for _ in range(4))
    assert (last.status_code, last.json()["error"]["code"]) == (429, "too_many_requests")
    assert last["Retry-After"]
