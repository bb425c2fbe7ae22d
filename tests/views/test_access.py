"""Every URL, as each kind of visitor. A route without a rule here fails."""

import re

from django.db import transaction
from django.urls import reverse

from retrieval.services.catalogue import collections
from tests.samples import few_materials
from tests.views.routes import BY_METHOD, BY_ROUTE, OURS, ROUTES, address


def is_let_in(client, method, url):
    """None if the route does not take the method."""
    cookies = str(client.cookies.output(header=""))
    with transaction.atomic():
        response = client.generic(method, url)
        transaction.set_rollback(True)
    client.cookies.load(cookies)
    if response.status_code == 405:
        return None
    to_sign_in = response.get("Location", "").startswith(f"{reverse('sign-in')}?")
    return not to_sign_in and response.status_code not in (401, 403, 404)


def test_every_route_has_a_rule():
    assert {entry.name for entry in OURS} == set(BY_ROUTE)


def test_every_route_lets_in_those_whom_its_rule_names(world):
    wrong = []
    for entry in OURS:
        who, thing = BY_ROUTE[entry.name]
        url = address(entry, thing and getattr(world, thing), world)
        view = getattr(entry.callback, "cls", None)
        methods = view().allowed_methods if view else ["GET", "POST"]
        for method in set(methods) - {"OPTIONS", "HEAD"}:
            answers = {
                name: is_let_in(client, method, url) for name, client in world.clients.items()
            }
            let_in = {name for name, answer in answers.items() if answer}
            if entry.name == "welcome":  # Its link has been used.
                assert not let_in
            elif (let_in or None not in answers.values()) and let_in != BY_METHOD.get(
                (entry.name, method), who
            ):
                wrong.append((entry.name, method, sorted(let_in)))
    assert not wrong


def test_the_admin_is_for_admins(world):
    plain = [f"/{r}" for r, _ in ROUTES if r.startswith("admin/") and not re.search(r"[<(^]", r)]
    assert len(plain) > 8
    for url in plain:
        for name in ("owner", "stranger", "signed out"):
            assert world.clients[name].get(url).status_code == 302


def test_lists_and_counts_hide_what_was_not_granted(world, add, finish):
    add(few_materials(["moss"]), to=collections.get_or_create("Secret", "radon-gabor"))
    finish()
    lists = ["/", "/searches/", "/shares/", world.search.get_absolute_url()]
    lists += [f"/api/v1/{name}/" for name in ("collections", "searches", "shares", "partitions")]
    for url in lists:
        assert "Secret" not in world.clients["owner"].get(url).text
        assert not re.search('Samples|map.tif|Page<|"id"', world.clients["stranger"].get(url).text)


def test_a_collection_that_was_not_granted_cannot_be_searched(world, add, finish):
    secret = collections.get_or_create("Secret", "radon-gabor")
    add(few_materials(["moss"]), to=secret)
    finish()
    client, both = world.clients["teammate"], [world.collection.pk, secret.pk]
    page = client.post(f"/images/{world.image.pk}/search/", {"collections": both}, follow=True)
    assert "7 images searched" in " ".join(page.text.split())
    for asked in (
        {"collections": both, "images": [world.image.pk]},
        {"collections": both[:1], "images": [secret.images.first().pk]},
    ):
        assert client.post("/api/v1/searches/", asked, "application/json").status_code == 404


def test_losing_a_role_closes_ones_own_searches_and_partitions(world):
    world.collection.grants.all().delete()
    for thing in (world.search, world.partition, world.survey, world.share):
        assert world.clients["owner"].get(thing.get_absolute_url()).status_code == 404
