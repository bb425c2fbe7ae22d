"""The search workspace."""

from dataclasses import replace
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.imaging.files import Entry
from retrieval.methods import METHODS, get_method
from retrieval.methods.texture import Tinted
from retrieval.models import Collection, Example, Search
from retrieval.services import inquiries, searches
from retrieval.services.searches import Draft
from retrieval.views.base import (
    PAGE_SIZE,
    Request,
    cleaned,
    patch_response,
    picture_response,
    whole_number,
    whole_numbers,
)
from retrieval.views.images import visible_image
from retrieval.views.search_forms import SearchForm


@require_POST
def by_file(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    options = SearchForm(request.POST).options()
    draft = Draft(_collections(request) or [collection], _uploaded(request, "query"), options)
    return redirect(searches.run(request.user, draft))


@require_POST
def by_image(request: Request, pk: int) -> HttpResponse:
    image, form = visible_image(request, pk), SearchForm(request.POST)
    # A form that holds another search also holds that search's crop.
    crop = None if "changed" in request.POST else cleaned(form)["crop"]
    examples = [searches.example_of(image, crop)]
    draft = Draft(_collections(request) or [image.collection], examples, form.options())
    return redirect(searches.run(request.user, draft))


@require_POST
def again(request: Request, pk: str) -> HttpResponse:
    """A search with what its page has changed, shown alone or beside the earlier one."""
    earlier = own_search(request, pk)
    draft = _changed(request, earlier) if "changed" in request.POST else Draft.of(earlier)
    beside = request.POST.get("beside")
    if rival := request.POST.get("rival"):
        draft = replace(draft, options=msgspec.structs.replace(draft.options, method=rival))
        beside = str(earlier.pk)
    if draft.options.method != earlier.options["method"]:
        draft = replace(draft, options=msgspec.structs.replace(draft.options, ranking=""))
    search = searches.run(request.user, draft)
    return redirect(reverse("search", args=[search.pk], query={"beside": beside} if beside else {}))


def detail(request: Request, pk: str) -> HttpResponse:
    search, beside = own_search(request, pk), _beside(request)
    shown = [(beside, search), (search, beside)] if beside else [(search, None)]
    draft = Draft.of(search)
    method = get_method(draft.options.method)
    ranking = method.ranking(draft.options.ranking)
    marked = access.images(request.user).select_related("original")
    images = marked.in_bulk([mark.image for mark in draft.marks])
    context = {
        "search": search,
        "draft": draft,
        "form": SearchForm.showing(draft.options, draft.collections),
        "method": method,
        "methods": METHODS.values(),
        "colour": ranking.colour_for(draft.options.colour) if isinstance(ranking, Tinted) else None,
        "collections": access.collections(request.user),
        "marks": [(images[m.image], m.liked) for m in draft.marks if m.image in images],
        "beside": beside,
        "columns": [_page(request, one, 0) | _status(one, other) for one, other in shown],
    }
    return render(request, "searches/detail.html", context)


def results(request: Request, pk: str) -> HttpResponse:
    context = _page(request, own_search(request, pk), whole_number(request, "start"))
    return render(request, "searches/_results.html", context)


def status(request: Request, pk: str) -> HttpResponse:
    context = _status(own_search(request, pk), _beside(request))
    return render(request, "searches/_status.html", context)


def example(request: Request, pk: str, number: int, kind: str) -> HttpResponseBase:
    """An example's `crop`, or a rendition of all of it."""
    for one in own_search(request, pk).examples.all()[number : number + 1]:
        if one.is_gone:
            break
        if kind == "crop":
            return patch_response(one, one.box)
        return picture_response(one, kind)
    raise Http404


def own_search(request: Request, pk: str) -> Search:
    own = access.searches(request.user).prefetch_related("collections", "examples__original")
    try:
        return get_object_or_404(own, pk=pk)
    except ValidationError as error:
        raise Http404 from error


def _changed(request: Request, earlier: Search) -> Draft:
    form = SearchForm(request.POST)
    options, collections = form.options(), _collections(request)
    if "query" in request.FILES:
        return Draft(collections, _uploaded(request, "query"), options)
    first, *others = earlier.examples.all()
    examples = [searches.cropped(first, cleaned(form)["crop"]), *others]
    dropped = whole_numbers(request, "drop")
    examples = [one for number, one in enumerate(examples) if number not in dropped]
    verdicts = dict.fromkeys(whole_numbers(request, "like"), True)
    verdicts |= dict.fromkeys(whole_numbers(request, "dislike"), False)
    marks = searches.marked(earlier, verdicts)
    return Draft(collections, examples + _uploaded(request, "more", 0), options, marks)


def _uploaded(request: Request, field: str, fewest: int = 1) -> list[Example]:
    files = request.FILES.getlist(field)
    inquiries.check_example_count(len(files) or 1 - fewest)
    return [searches.uploaded_example(Entry(str(file.name), file.open)) for file in files]


def _collections(request: Request) -> list[Collection]:
    chosen = whole_numbers(request, "collections")
    return list(access.collections(request.user).filter(pk__in=chosen))


def _beside(request: Request) -> Search | None:
    pk = request.GET.get("beside")
    return own_search(request, pk) if pk else None


def _page(request: Request, search: Search, start: int) -> dict[str, Any]:
    end = start + PAGE_SIZE
    return {
        "search": search,
        "title": get_method(search.options["method"]).title,
        "hits": searches.hits(search, access.images(request.user), start, PAGE_SIZE),
        "liked": {mark["image"] for mark in search.marks if mark["liked"]},
        "next_start": end if end < len(search.results) else None,
    }


def _status(search: Search, other: Search | None) -> dict[str, Any]:
    method = search.options["method"]
    progress = search.missed_count and searches.progress(search.collections.all(), method)
    return {"search": search, "other": other, "progress": progress}
