"""Two people do random things to a site. A plain model says what must then be true."""

import shutil
from io import BytesIO

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from retrieval import tasks
from retrieval.models import Image, Original, Role
from retrieval.services.background import queue
from retrieval.services.catalogue import collections, links
from retrieval.services.files.originals import GRACE
from retrieval.services.maintenance import audits, backups, cleanup
from retrieval.services.people import accounts
from tests.samples import encode, noise, write
from tests.sites import signed_in

PEOPLE = st.sampled_from(["admin", "member"])
COLLECTIONS = st.sampled_from(["open", "private"])
ALLOW_ALL = {"allow_removal": 99}
PICKS = st.integers(0, 99)


def quietly(done, total):
    pass


class TwoPeople(RuleBasedStateMachine):
    """The admin sees all. The member contributes to `open`, which also has a linked folder."""

    def __init__(self, folder):
        super().__init__()
        self.share, self.backup = folder / "share", folder / "backup"
        self.empty_the_site()
        admin, member = User.objects.create_superuser("admin"), User.objects.create_user("member")
        self.clients = {"admin": signed_in(admin), "member": signed_in(member)}
        made = {
            name: collections.get_or_create(name, "radon-gabor") for name in ("open", "private")
        }
        accounts.grant(made["open"], member, Role.CONTRIBUTOR)
        self.ids = {name: collection.pk for name, collection in made.items()}
        self.tags, self.homes, self.pages, self.moves = {}, {}, [], 0
        self.files = {self.new_picture("open"): f"{'ab'[n % 2]}/{n}.png" for n in range(4)}
        write(self.share, {path: picture(number) for number, path in self.files.items()})
        self.link = links.link(made["open"], self.share, anywhere=True).pk
        self.gone = set()
        tasks.run_all_pending()

    def empty_the_site(self):
        call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)
        stores = [
            one["OPTIONS"]["location"] for one in settings.STORAGES.values() if "OPTIONS" in one
        ]
        for folder in (*stores, settings.INDEX_DIR):
            shutil.rmtree(folder, ignore_errors=True)

    def new_picture(self, collection):
        number = len(self.homes)
        self.tags[number], self.homes[number] = set(), collection
        return number

    def present(self, who="admin"):
        numbers = (number for number in self.homes if number not in self.gone)
        return [number for number in numbers if who == "admin" or self.homes[number] == "open"]

    def pick(self, pick):
        number = self.present()[pick % len(self.present())]
        return number, Image.objects.get(original__width=32 + number).pk

    def call(self, who, method, path, body=None, allowed=True):
        url = f"/api/v1/{path}/"
        response = getattr(self.clients[who], method)(url, body, "application/json")
        assert response.status_code in ((200, 201, 202, 204) if allowed else (403, 404))
        return response

    @rule(who=PEOPLE, to=COLLECTIONS)
    def upload(self, who, to):
        form = {"files": BytesIO(picture(len(self.homes))), "paths": f"up/{len(self.homes)}.png"}
        response = self.clients[who].post(f"/collections/{self.ids[to]}/upload/", form)
        assert response.status_code == (404 if (who, to) == ("member", "private") else 200)
        if response.status_code == 200:
            self.new_picture(to)

    @precondition(lambda self: self.present())
    @rule(who=PEOPLE, pick=PICKS, name=st.sampled_from("xyz"))
    def tag(self, who, pick, name):
        number, pk = self.pick(pick)
        self.call(who, "post", "tags", {"images": [pk], "add": [name]})
        if number in self.present(who):
            self.tags[number].add(name)

    @rule(pick=st.integers(0, 3), is_half_copied=st.booleans())
    def move_and_rescan(self, pick, is_half_copied):
        """Within the folder, or back into it."""
        self.moves += 1
        (self.share / self.files[pick]).unlink(missing_ok=True)
        self.files[pick], data = f"moved-{self.moves}/{pick}.png", picture(pick)
        for content in [data[:200], data] if is_half_copied else [data]:
            write(self.share, {self.files[pick]: content})
            self.rescan()
        self.gone.discard(pick)

    @rule(pick=st.integers(0, 3))
    def move_out_and_rescan(self, pick):
        (self.share / self.files[pick]).unlink(missing_ok=True)
        self.gone.add(pick)
        self.rescan()

    def rescan(self):
        self.call("admin", "post", f"collections/{self.ids['open']}/links/{self.link}", ALLOW_ALL)
        tasks.run_all_pending()

    @precondition(lambda self: self.present())
    @rule(who=PEOPLE, pick=PICKS, rows=st.integers(2, 9))
    def mask(self, who, pick, rows):
        number, pk = self.pick(pick)
        body, home = {"image": pk, "boxes": [[0, 0, 32 + number, rows]]}, self.homes[number]
        self.call(who, "put", f"collections/{self.ids[home]}/masks", body, allowed=who == "admin")

    @precondition(lambda self: self.present())
    @rule(who=PEOPLE, pick=PICKS)
    def search_and_share(self, who, pick):
        number, pk = self.pick(pick)
        body = {"collections": [self.ids[self.homes[number]]], "images": [pk]}
        found = self.call(who, "post", "searches", body, allowed=number in self.present(who))
        if found.status_code == 201:
            body = {"search": found.json()["id"], "title": "Page"}
            shared = self.call(who, "post", "shares", body, allowed=who == "admin")
            if who == "admin":
                shown = [n for n in self.present() if self.homes[n] == self.homes[number]]
                self.pages.append((shared.json()["url"], set(shown)))

    @precondition(lambda self: self.present())
    @rule(who=PEOPLE, pick=PICKS)
    def delete(self, who, pick):
        number, pk = self.pick(pick)
        is_own = who == "admin" or Image.objects.filter(pk=pk, uploader__username=who).exists()
        allowed = is_own and number not in self.files
        self.call(who, "delete", f"images/{pk}", allowed=allowed)
        if allowed:
            self.gone.add(number)

    @rule()
    def wait_two_days(self):
        Original.objects.exclude(used_at=None).update(used_at=timezone.now() - 2 * GRACE)
        cleanup.remove_unused()

    @rule()
    def back_up(self):
        assert backups.back_up(self.backup, quietly) == []

    @rule()
    def back_up_and_restore(self):
        self.back_up()
        self.empty_the_site()
        backups.restore(self.backup, quietly)
        backups.make_thumbnails(quietly)
        for name, client in self.clients.items():
            client.force_login(User.objects.get(username=name))

    @invariant()
    def all_is_as_the_model_says(self):
        tasks.run_all_pending()
        for who, client in self.clients.items():
            seen = {}
            for collection in client.get("/api/v1/collections/").json()["results"]:
                listed = client.get(f"/api/v1/collections/{collection['id']}/images/").json()
                counts = [collection[f"{state}_count"] for state in Image.PRESENT_STATES]
                assert counts == [0, len(listed["results"]), 0]
                seen |= {one["width"] - 32: set(one["tags"]) for one in listed["results"]}
            assert seen == {number: self.tags[number] for number in self.present(who)}
            for url in ("/", f"/collections/{self.ids['open']}/", "/searches/", "/shares/"):
                assert client.get(url).status_code == 200
        for url, shown in self.pages[-2:]:
            hits = [hit for hit, _ in Client().get(url).context["hits"]]
            assert {hit.image.original.width - 32 for hit in hits} == shown - self.gone
            assert [hit.rank for hit in hits] == list(range(1, len(hits) + 1))
        assert list(audits.findings(quietly)) == []


def picture(number):
    """Its width tells its number."""
    return encode(noise(number, (32, 32 + number)))


@pytest.mark.django_db(transaction=True)
def test_nothing_is_lost_miscounted_or_shown_without_a_right(tmp_path_factory):
    quick = hypothesis_settings(
        max_examples=4, stateful_step_count=20, suppress_health_check=list(HealthCheck)
    )
    with queue.muted():
        run_state_machine_as_test(
            lambda: TwoPeople(tmp_path_factory.mktemp("site")), settings=quick
        )
