import pytest
from django.urls import reverse

from tests.samples import encode, noise

DATA = encode(noise())


@pytest.fixture
def begin(as_owner, collection):
    def begin(size=None, fingerprint="a"):
        url = f"{reverse('begin-upload', args=[collection.pk])}?size={size or len(DATA)}"
        form = {"path": "big/a.png", "fingerprint": fingerprint}
        return as_owner.post(url, form, headers={"Accept": "application/json"}).json()

    return begin


def send(client, url, offset, data):
    json = {"Accept": "application/json"}
    return client.post(f"{url}?offset={offset}", data, "application/octet-stream", headers=json)


def test_an_upload_resumes_and_ignores_repeated_chunks(as_owner, collection, begin):
    url = begin()["url"]
    for offset in (0, 0, 9000):
        assert send(as_owner, url, offset, DATA[:5000]).json() == {"received": 5000}
    assert "not arrived whole" in send(as_owner, url, 0, b"").json()["error"]
    assert begin() == {"url": url, "received": 5000}
    assert begin(fingerprint="another file")["received"] == 0

    send(as_owner, url, 5000, DATA[5000:])
    assert send(as_owner, url, 0, b"").json()["added"] == 1
    image = collection.images.get(path="big/a.png")
    assert as_owner.get(reverse("image-original", args=[image.pk])).getvalue() == DATA


def test_limits_and_ownership_hold(as_owner, as_teammate, begin):
    assert "up to 64 GB" in begin(size=10**12)["error"]
    assert "longer than" in send(as_owner, begin()["url"], 0, DATA + b"0").json()["error"]
    assert send(as_teammate, begin()["url"], 0, DATA).status_code == 404
