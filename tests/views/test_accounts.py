import re

import pytest
from django.urls import reverse

from retrieval import urls
from retrieval.services import accounts

FORM = {"username": "first", "password1": "a long pass phrase", "password2": "a long pass phrase"}
pytestmark = pytest.mark.django_db


def test_the_link_creates_one_admin_and_signs_them_in(client, django_user_model):
    link = reverse("welcome", args=[accounts.first_admin_token()])
    assert client.post(link, FORM).url == "/"
    assert client.get("/admin/").status_code == 200
    assert client.post(link, FORM | {"username": "second"}).status_code == 404
    assert django_user_model.objects.get().username == "first"


def test_a_guessed_link_creates_no_one(client, django_user_model):
    assert client.post(reverse("welcome", args=["admin~x~y"]), FORM).status_code == 404
    assert not django_user_model.objects.exists()


@pytest.mark.parametrize(
    "route", [str(p.pattern) for p in urls.urlpatterns if p.name not in ("sign-in", "welcome")]
)
def test_every_other_page_needs_sign_in(client, route):
    path = re.sub("<.*?>", "1", route.replace("<uuid:pk>", "0" * 8 + "-0000" * 3 + "-" + "0" * 12))
    for response in (client.get(f"/{path}"), client.post(f"/{path}")):
        assert response.url.startswith(reverse("sign-in"))


def test_a_signed_out_upload_is_told_so(client):
    response = client.post(reverse("upload", args=[1]), headers={"Accept": "application/json"})
    assert (response.status_code, "signed out" in response.json()["error"]) == (403, True)
