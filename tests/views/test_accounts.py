import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from retrieval.models import Invitation, PasswordAttempt
from retrieval.services.people import accounts, first_admin, throttling
from tests.sites import signed_in

PHRASE = "a long pass phrase"
FORM = {"username": "first", "password1": PHRASE, "password2": PHRASE}
pytestmark = pytest.mark.django_db


def test_the_link_creates_one_admin_and_signs_them_in(client, django_user_model):
    link = reverse("welcome", args=[first_admin.first_admin_token()])
    assert client.post(link, FORM).url == "/"
    assert client.get("/admin/").status_code == 200
    assert client.post(link, FORM | {"username": "second"}).status_code == 404
    assert django_user_model.objects.get().username == "first"


def test_a_guessed_link_creates_no_one(client, django_user_model):
    assert client.post(reverse("welcome", args=["admin~x~y"]), FORM).status_code == 404
    assert not django_user_model.objects.exists()


def test_a_signed_out_upload_is_told_so(client):
    response = client.post(reverse("upload", args=[1]), headers={"Accept": "application/json"})
    assert (response.status_code, "signed out" in response.json()["error"]) == (403, True)


def link_on(response):
    return response.context["secret"].removeprefix("http://testserver")


def test_an_invitation_makes_one_member_of_its_teams(as_owner, client, team, collection):
    link = link_on(as_owner.post(reverse("invite"), {"label": "New", "teams": [team.pk]}))
    assert client.post(link, FORM).url == "/"
    assert client.get(collection.get_absolute_url()).status_code == 200
    assert client.get("/admin/").status_code == 302
    assert client.post(link, FORM | {"username": "second"}).status_code == 404


def test_an_old_invitation_makes_no_one(as_owner, client):
    link = link_on(as_owner.post(reverse("invite"), {"label": "Late"}))
    Invitation.objects.update(expires_at=timezone.now())
    assert client.post(link, FORM).status_code == 404


def test_a_reset_link_sets_a_password_once_and_ends_other_sessions(
    as_owner, as_teammate, teammate, client
):
    teammate.refresh_from_db()
    link = link_on(as_owner.post(reverse("reset-link", args=[teammate.pk])))
    new = {"new_password1": PHRASE, "new_password2": PHRASE}
    assert client.post(client.get(link).url, new).url == "/"
    assert as_teammate.get("/").status_code == 302
    assert "no longer works" in Client().get(link, follow=True).text
    assert client.login(username="teammate", password=PHRASE)


def test_a_password_is_changed_with_the_old_one(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("member", password="the old phrase"))
    new = {"new_password1": PHRASE, "new_password2": PHRASE}
    assert client.post(reverse("account"), new | {"old_password": "wrong"}).status_code == 200
    assert client.post(reverse("account"), new | {"old_password": "the old phrase"}).url
    assert Client().login(username="member", password=PHRASE)


def test_guessing_is_throttled_without_locking_others_out(client, django_user_model):
    django_user_model.objects.create_user("member", password=PHRASE)

    def sign_in(password, address="10.0.0.1"):
        form = {"username": "member", "password": password}
        return Client(REMOTE_ADDR=address).post(reverse("sign-in"), form).status_code

    assert [sign_in("wrong") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in(PHRASE) == 429
    assert sign_in(PHRASE, "10.0.0.2") == 302
    PasswordAttempt.objects.update(made_at=timezone.now() - throttling.WINDOW)
    assert sign_in(PHRASE) == 302
    assert client.post("/admin/login/").url.startswith(reverse("sign-in"))


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(as_teammate, teammate):
    token = as_teammate.post(reverse("issue-token"), {"name": "Script"}).context["secret"]
    program = Client(headers={"Authorization": f"Bearer {token}"})
    assert program.get("/api/v1/me/").json()["username"] == "teammate"
    assert token not in as_teammate.get(reverse("account")).text + str(teammate.tokens.values())
    as_teammate.post(reverse("revoke-token", args=[teammate.tokens.get(name="Script").pk]))
    assert program.get("/api/v1/me/").status_code == 401


def test_a_suspended_person_is_out_at_once(as_owner, as_teammate, teammate):
    as_owner.post(reverse("set-standing", args=[teammate.pk]), {"standing": "suspended"})
    assert as_teammate.get("/").status_code == 302
    assert as_teammate.get("/api/v1/me/").status_code == 401


def signs_in(client, name, password=PHRASE):
    return client.post(reverse("sign-in"), {"username": name, "password": password})


@pytest.fixture
def member(django_user_model):
    return django_user_model.objects.create_user("member", password=PHRASE)


def is_in(client):
    return [client.get(url).status_code == 200 for url in ("/account/", "/api/v1/me/")]


def test_a_reset_ends_tokens_and_lifts_a_lock(as_owner, client, member):
    old = signed_in(member)
    assert [signs_in(client, "member", "wrong").status_code for _ in range(6)][-1] == 429
    link = link_on(as_owner.post(reverse("reset-link", args=[member.pk])))
    form = dict.fromkeys(["new_password1", "new_password2"], f"{PHRASE}!")
    client.post(client.get(link).url, form)
    assert is_in(old) == [False, False]
    assert is_in(client)[0]
    assert signs_in(Client(), "member", f"{PHRASE}!").status_code == 302


def test_a_suspension_is_named_and_lifting_it_revives_nothing(owner, client, member):
    old = signed_in(member)
    accounts.set_standing(owner, member, "suspended")
    assert "has been suspended" in signs_in(client, "member").text
    assert "suspended" not in signs_in(client, "member", "wrong").text
    accounts.set_standing(owner, member, "member")
    assert is_in(old) == [False, False]


def test_an_admin_sees_and_revokes_a_token(as_owner, member):
    theirs, url = signed_in(member), reverse("revoke-any-token", args=[member.tokens.get().pk])
    assert url in as_owner.get(reverse("people")).text
    as_owner.post(url)
    assert is_in(theirs) == [True, False]


def test_only_wrong_passwords_count_toward_a_lock(client, member):
    own = signed_in(member)
    for _ in range(6):
        assert signs_in(Client(), "Member").status_code == 302
        own.post("/account/", {"old_password": PHRASE, "new_password1": "1", "new_password2": "1"})
    form = dict.fromkeys(["new_password1", "new_password2"], f"{PHRASE}!")
    assert own.post("/account/", form | {"old_password": PHRASE}).status_code == 302
    assert is_in(own) == [True, True]


def test_guessing_from_a_shared_address_locks_no_other_account(client, member):
    for number in range(55):
        signs_in(client, f"guess-{number}", "wrong")
    assert [signs_in(client, "next", "wrong").status_code for _ in range(3)] == [200, 200, 429]
    assert signs_in(client, "member").status_code == 302
