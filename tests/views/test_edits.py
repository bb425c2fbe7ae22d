"""An old page changes only what was touched on it, and overwrites nothing newer."""

import html
import re

from django.urls import reverse

from retrieval.imaging import Box
from retrieval.services.catalogue import collections, masks
from tests.samples import materials


def seen_on(page):
    return html.unescape(re.search(r'name="seen" value="(\{[^"]*)"', page.text)[1])


def test_a_stale_team_form_keeps_who_has_joined(as_owner, owner, team, teammate, stranger):
    seen = seen_on(as_owner.get(reverse("people")))
    team.members.add(stranger)
    form = {"seen": seen, "name": "Lab", "members": [owner.pk]}
    as_owner.post(reverse("save-team", args=[team.pk]), form)
    assert set(team.members.all()) == {owner, stranger}


def test_a_refused_team_form_comes_back_as_it_was_typed(as_owner, team, teammate):
    seen, url = seen_on(as_owner.get(reverse("people"))), reverse("save-team", args=[team.pk])
    *_, page = (as_owner.post(url, {"seen": seen, "name": name}) for name in ("First", "Second"))
    assert ("“Name” has changed" in page.text, 'value="Second"' in page.text) == (True, True)


def test_stale_settings_keep_other_changes_and_show_a_conflict(as_owner, collection):
    url = reverse("collection-settings", args=[collection.pk])
    form = {"seen": seen_on(as_owner.get(url)), "name": "Samples", "method": "radon-gabor"}
    collections.change(collection, name="Renamed")
    as_owner.post(url, form | {"description": "First"})
    refused = as_owner.post(url, form | {"description": "Second"})
    collection.refresh_from_db()
    assert (collection.name, collection.description) == ("Renamed", "First")
    assert "“Description” has changed" in refused.text
    shown = refused.context["form"]
    assert (shown["name"].value(), shown["description"].value()) == ("Renamed", "Second")


def test_a_stale_mask_is_refused_and_its_drawing_comes_back(as_owner, filled):
    image = filled.images.first()
    masks.save(image, "", [Box(0, 0, 256, 32)])
    page = as_owner.post(reverse("mask", args=[image.pk]), {"boxes": "9,99,20,20", "seen": "[]"})
    assert (page.status_code, page.context["draft"]["boxes"]) == (409, [(9, 99, 20, 20)])
    body = {"image": image.pk, "boxes": [], "seen": []}
    url = reverse("api-masks", args=[filled.pk])
    assert as_owner.put(url, body, "application/json").status_code == 409
    assert filled.masks.get().areas == [[0, 0, 1, 0.125]]


def test_a_stale_name_or_standing_is_refused(as_owner, filled, search, stranger):
    saved = search(materials()["oak/oak-09.jpg"])
    url = reverse("name-search", args=[saved.pk])
    assert "Give the search a name" in as_owner.post(url, {"seen": "", "name": ""}).text
    assert [as_owner.post(url, {"seen": "", "name": n}).status_code for n in "ab"] == [302, 409]
    url = reverse("set-standing", args=[stranger.pk])
    forms = ({"seen": "member", "standing": standing} for standing in ("suspended", "admin"))
    assert [as_owner.post(url, form).status_code for form in forms] == [302, 409]
