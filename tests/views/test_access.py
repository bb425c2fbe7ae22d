"""Every URL, as each kind of visitor. A route without a rule here fails."""

import re
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from retrieval.models import Invitation, Role, Team
from retrieval.services.catalogue import collections, duplicates, metadata, uploads
from retrieval.services.partitioning import assessments, class_sets, exports, partitions, surveys
from retrieval.services.people import accounts
from retrieval.services.search import evaluations, examples, searches
from retrieval.services.search.search_requests import SearchRequest
from retrieval.services.sharing import shares
from retrieval.sheets.values import Conventions
from tests.rasters import geotiff, landscape
from tests.samples import few_materials
from tests.sites import signed_in
from tests.work import run_tasks

ANYONE = {"admin", "owner", "teammate", "stranger", "signed out"}
SIGNED_IN = ANYONE - {"signed out"}
VIEWERS = {"admin", "owner", "teammate"}
MANAGERS = CONTRIBUTORS = {"admin", "owner"}
TEAM = {"owner", "teammate"}
OWNER = {"owner"}
ADMIN = {"admin"}

# Who is let in, and what each route's id names.
RULES = [
    (ANYONE, None, "health sign-in welcome join reset api-schema api-reference"),
    (set(), None, "api-unknown"),
    (SIGNED_IN, None, "home sign-out account issue-token searches shares"),
    (SIGNED_IN, None, "api-me api-collections api-tags api-searches api-partitions"),
    (SIGNED_IN, None, "api-class-sets api-shares"),
    (ADMIN, None, "status demo new-collection people invite new-team api-tasks"),
    (ADMIN, "export", "cancel-task retry-task api-task"),
    (ADMIN, "stranger", "reset-link set-standing"),
    (ADMIN, "invitation", "withdraw"),
    (ADMIN, "team", "save-team delete-team"),
    (OWNER, "token", "revoke-token"),
    (VIEWERS, "collection", "collection collection-grid collection-status search-by-file maps"),
    (VIEWERS, "collection", "evaluations duplicates scan-duplicates"),
    (VIEWERS, "collection", "api-collection api-progress api-images api-duplicates"),
    (CONTRIBUTORS, "collection", "upload begin-upload retry-failed remove-failed"),
    (CONTRIBUTORS, "collection", "delete-duplicates api-uploads api-retry"),
    (MANAGERS, "collection", "set-method collection-settings delete-collection grant ungrant"),
    (MANAGERS, "collection", "api-grants api-grant"),
    (ADMIN, "collection", "link unlink"),
    (MANAGERS, "collection", "link-status rescan unfield unmask api-links api-link api-field"),
    (MANAGERS, "collection", "api-masks"),
    (CONTRIBUTORS, "collection", "fields api-sheets"),
    (VIEWERS, "collection", "api-fields"),
    (OWNER, "sheet", "sheet api-sheet"),
    (MANAGERS, "image", "mask"),
    (VIEWERS, "image", "image image-rendition image-original search-by-image new-partition"),
    (VIEWERS, "image", "api-image api-original api-picture"),
    (CONTRIBUTORS, "image", "delete-image tag-image"),
    (VIEWERS, "evaluation", "evaluation"),
    (OWNER, "upload", "upload-chunk api-upload"),
    (OWNER, "search", "search search-again search-status example search-results result match heat"),
    (OWNER, "search", "name-search delete-search tag-results search-csv search-zip share-search"),
    (OWNER, "search", "api-search api-refine api-results api-result api-heat"),
    (OWNER, "search", "api-search-csv api-search-zip"),
    (OWNER, "partition", "partition change-partition cancel-partition retry-partition tile"),
    (OWNER, "partition", "delete-partition save-classes new-export share-partition"),
    (OWNER, "partition", "api-partition api-plan api-preparation api-tile api-save-classes"),
    (OWNER, "partition", "api-export-partition api-labels api-ignored-areas"),
    (OWNER, "partition", "latest-plan read-labels renew-mask"),
    (OWNER, "class_set", "new-survey delete-classes api-class-set api-new-survey"),
    (OWNER, "survey", "survey cancel-survey retry-survey delete-survey survey-csv survey-map"),
    (OWNER, "partition", "report configure-report measure-particles retry-report map-picture"),
    (OWNER, "partition", "new-assessment api-report api-assessments"),
    (OWNER, "assessment", "assessment retry-assessment delete-assessment"),
    (OWNER, "assessment", "api-assessment api-points"),
    (OWNER, "point", "check-point point-picture api-point api-point-picture"),
    (OWNER, "class_set", "export-classes api-class-set-file"),
    (VIEWERS, "collection", "import-classes api-import-classes"),
    (OWNER, "survey", "api-survey api-survey-csv api-export-survey take-new-images"),
    (OWNER, "export", "export export-file api-export api-export-file"),
    (TEAM, "share", "shared comment shared-example shared-picture shared-original"),
    (TEAM, "share", "api-share api-shared-results api-comments"),
    (TEAM, "shared_map", "shared-tile"),
    (OWNER, "share", "revoke-share"),
    (OWNER, "comment", "delete-comment api-comment"),
]
BY_ROUTE = {name: (who, thing) for who, thing, names in RULES for name in names.split()}
# Where one method of a route needs more than the route does.
BY_METHOD = {
    ("api-collections", "POST"): ADMIN,
    ("api-collection", "PATCH"): MANAGERS,
    ("api-collection", "DELETE"): MANAGERS,
    ("api-images", "POST"): CONTRIBUTORS,
    ("api-image", "DELETE"): CONTRIBUTORS,
    ("api-links", "POST"): ADMIN,
    ("api-link", "DELETE"): ADMIN,
    ("api-share", "DELETE"): OWNER,
}
PARTS = ("grant", "link", "column", "mask")
ANY_OTHER = {
    "rendition": "thumbnail",
    "kind": "crop",
    "layer": "image",
    "rank": 1,
    "name": "image",
    "view": "near",
    "type_name": "export",
}


def routes(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, f"{prefix}{entry.pattern}")
        else:
            yield f"{prefix}{entry.pattern}", entry


ROUTES = list(routes(get_resolver().url_patterns))
OURS = [entry for route, entry in ROUTES if not route.startswith("admin/")]


@pytest.fixture
def world(django_user_model, collection, add, finish, stranger):
    """The owner manages a collection that their team can view, and has made one of everything."""
    make = django_user_model.objects.create_user
    w = SimpleNamespace(owner=make("manager"), teammate=make("viewer"), stranger=stranger)
    w.admin = django_user_model.objects.create_superuser("admin")
    w.team, w.collection = Team.objects.create(name="Lab"), collection
    w.team.members.set([w.owner, w.teammate])
    accounts.grant(collection, w.owner, Role.MANAGER)
    w.grant = accounts.grant(collection, w.team, Role.VIEWER)
    add({"map.tif": geotiff(landscape()), **few_materials(cuts=2)}, by=w.owner)
    finish()
    collection.refresh_from_db()
    w.image = collection.images.get(path="map.tif")
    w.search = searches.run(w.owner, SearchRequest([collection], [examples.of_image(w.image)]))
    w.partition = partitions.start(w.owner, w.image)
    run_tasks()
    w.partition.preparation.refresh_from_db()
    partitions.change(w.partition, b'{"clicks": [{"x": 9, "y": 9}]}')
    w.export = exports.request(w.partition, "png")
    w.assessment = assessments.start(w.partition, 20)
    run_tasks()
    w.point = SimpleNamespace(pk=w.assessment.pk, number=1)
    w.class_set = class_sets.save(w.partition, "Sand")
    w.survey = surveys.start(w.class_set)
    w.evaluation = evaluations.start(collection, ["radon-gabor"])
    w.upload = uploads.begin(w.owner, collection, "large.tif", 10, "")
    w.share = shares.share(w.search, shares.ShareOptions("Page", team=w.team))
    w.shared_map = shares.share(w.partition, shares.ShareOptions("Map", team=w.team))
    w.comment = shares.comment(w.share, w.owner, "Look")
    duplicates.start(collection)
    w.link = collection.linked_folders.create(path="/nowhere")
    w.column = collection.columns.create(name="Alloy", kind="text")
    w.mask = collection.masks.create(folder="none", areas=[], width=1, height=1)
    w.sheet = metadata.preview(collection, w.owner, "a.csv", b"file,a\nmap.tif,1", Conventions())
    w.clients = {name: signed_in(getattr(w, name)) for name in SIGNED_IN} | {"signed out": Client()}
    w.token = w.owner.tokens.get()
    w.secret, w.invitation = accounts.invite("New", []), Invitation.objects.get()
    return w


def address(entry, thing, world):
    if entry.name == "api-unknown":
        return "/api/v1/nothing"
    known = ANY_OTHER | {
        "pk": getattr(thing, "pk", None),
        "token": getattr(thing, "token", world.secret),
        "number": getattr(thing, "number", 0),
        **{f"{name}_{end}": getattr(world, name).pk for name in PARTS for end in ("pk", "id")},
    }
    return reverse(
        entry.name, kwargs={name: known.get(name, 0) for name in entry.pattern.converters}
    )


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
