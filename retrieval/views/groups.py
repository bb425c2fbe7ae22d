"""A collection's groups and its likeness map. The address says how the groups are cut."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.errors import NotFoundError
from retrieval.models import Grouping, Image, Role
from retrieval.services.catalogue import tags
from retrieval.services.catalogue.selections import Selection
from retrieval.services.sorting import colourings, groupings, schemes
from retrieval.services.sorting.groupings import Cut, Group
from retrieval.views.base import (
    Request,
    paged,
    visible_collection,
    whole_number,
    whole_numbers,
)

TYPICAL = 8
SLIDER_GROUPS = 60
"""The slider reaches this far, or to twice the number that is shown."""


def overview(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    grouping = groupings.latest(collection)
    if request.htmx:
        if grouping and grouping.is_waiting:
            return render(request, "groups/_progress.html", {"grouping": grouping})
        return HttpResponseClientRefresh()
    if not grouping or not grouping.version:
        return render(
            request, "groups/start.html", {"collection": collection, "grouping": grouping}
        )
    if _is_outdated(request, grouping):
        return redirect("groups", pk)
    cut, atlas = _cut(request, grouping), groupings.atlas_of(grouping)
    groups = groupings.groups_of(grouping, cut)
    images = _images([pk for group in groups for pk in group.ids[:TYPICAL]])
    context = _frame(request, grouping) | {
        "groups": [(g, [images[pk] for pk in g.ids[:TYPICAL] if pk in images]) for g in groups],
        "guess": atlas.guess,
        "most": min(atlas.groups.most, max(SLIDER_GROUPS, 2 * cut.count)),
        "before_edit": _query(grouping, Cut(cut.count, cut.edits[:-1])),
        "newer": collection.ready_count - sum(len(group.ids) for group in groups),
    }
    return render(request, "groups/overview.html", context)


@require_POST
def start(request: Request, pk: int) -> HttpResponse:
    groupings.start(visible_collection(request, pk))
    return redirect("groups", pk)


@require_POST
def edit(request: Request, pk: int) -> HttpResponse:
    """`split` one group, or merge the `chosen`. Only the address changes."""
    grouping = _grouping(request, pk)
    numbers = whole_numbers(request, "split") or whole_numbers(request, "chosen")
    cut = _cut(request, grouping).edited(numbers, is_merge="split" not in request.POST)
    groupings.numbers(grouping, cut)  # refuses what cannot be done
    return redirect(f"{reverse('groups', args=[pk])}?{_query(grouping, cut)}#group-{min(numbers)}")


@require_POST
def name(request: Request, pk: int, number: int) -> HttpResponse:
    grouping = _grouping(request, pk, Role.CONTRIBUTOR)
    group, tag = _group(request, grouping, number), tags.parse_one(request.POST.get("name", ""))
    count = Selection(request.user, grouping.collection, group.ids).tag(tag)
    messages.success(request, f"{count:,} image{pluralize(count, ' was,s were')} tagged “{tag}”.")
    return redirect(reverse("groups", args=[pk], query=request.GET, fragment=f"group-{number}"))


def members(request: Request, pk: int, number: int) -> HttpResponse:
    grouping = _grouping(request, pk)
    if _is_outdated(request, grouping):
        return redirect("groups", pk)
    group = _group(request, grouping, number)
    page = paged(request, group.ids)
    found = _images(list(page.rows))
    images = [found[pk] for pk in page.rows if pk in found]
    context = _frame(request, grouping) | {"group": group, "page": page, "images": images}
    context["among"] = "-".join(map(str, page.rows))
    return render(request, "groups/members.html", context)


def likeness_map(request: Request, pk: int) -> HttpResponse:
    grouping = groupings.latest(collection := visible_collection(request, pk))
    if not grouping or not grouping.version or _is_outdated(request, grouping):
        return redirect("groups", pk)
    context = _frame(request, grouping) | {"schemes": schemes.offered(collection)}
    return render(request, "groups/map.html", context)


def points(request: Request, pk: int) -> HttpResponse:
    grouping = _grouping(request, pk)
    atlas, present = groupings.atlas_of(grouping), groupings.present(grouping)
    ids, key = atlas.ids[present], request.GET.get("colour", "")
    if key:
        colouring = colourings.by_scheme(ids, schemes.named(grouping.collection, key))
    else:
        groups = groupings.groups_of(grouping, _cut(request, grouping))
        colouring = colourings.by_names(ids, {pk: g.title for g in groups for pk in g.ids})
    places = atlas.places[present].astype(float).round(5).T.tolist()
    return JsonResponse({"ids": ids.tolist(), "places": places, **colouring._asdict()})


def _grouping(request: Request, pk: int, role: Role = Role.VIEWER) -> Grouping:
    collection = visible_collection(request, pk, role)
    return get_object_or_404(Grouping.objects.defer("atlas"), collection=collection)


def _is_outdated(request: Request, grouping: Grouping) -> bool:
    if is_outdated := request.GET.get("version", grouping.version) != grouping.version:
        messages.info(request, "The groups have been made again since. These are the new ones.")
    return is_outdated


def _cut(request: Request, grouping: Grouping) -> Cut:
    atlas = groupings.atlas_of(grouping, request.GET.get("version", ""))
    return Cut.parse(whole_number(request, "count") or atlas.guess, request.GET.getlist("edit"))


def _query(grouping: Grouping, cut: Cut) -> str:
    edits = (("edit", text) for text in cut.texts)
    return urlencode([("version", grouping.version), ("count", str(cut.count)), *edits])


def _group(request: Request, grouping: Grouping, number: int) -> Group:
    for group in groupings.groups_of(grouping, _cut(request, grouping)):
        if group.number == number:
            return group
    raise NotFoundError("That group no longer has any images.")


def _frame(request: Request, grouping: Grouping) -> dict[str, Any]:
    cut = _cut(request, grouping)
    return {
        "collection": grouping.collection,
        "grouping": grouping,
        "cut": cut,
        "query": _query(grouping, cut),
        "role": access.role_in(request.user, grouping.collection),
    }


def _images(ids: list[int]) -> dict[int, Image]:
    return (
        Image.objects.select_related("original")
        .prefetch_related("collection__columns")
        .in_bulk(ids)
    )
