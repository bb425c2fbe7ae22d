"""The search workspace."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.methods import METHODS, get_method
from retrieval.models import Collection, Search
from retrieval.services.indexing.feature_sets import Progress
from retrieval.services.search import examples, results, searches
from retrieval.services.search.search_requests import SearchRequest, uploaded_examples
from retrieval.views.base import (
    PAGE_SIZE,
    Request,
    cleaned,
    patch_response,
    picture_response,
    visible_collection,
    whole_number,
    whole_numbers,
)
from retrieval.views.images import visible_image
from retrieval.views.search_forms import SearchForm


@require_POST
def by_file(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    options = SearchForm(request.POST).options()
    asked = SearchRequest(
        _collections(request) or [collection],
        uploaded_examples(request.FILES.getlist("query")),
        options,
    )
    return redirect(searches.run(request.user, asked))


@require_POST
def by_image(request: Request, pk: int) -> HttpResponse:
    image, form = visible_image(request, pk), SearchForm(request.POST)
    # A result's “Find similar” posts the search page's form, whose crop is of the earlier query.
    crop = None if "changed" in request.POST else cleaned(form)["crop"]
    collections = _collections(request) or [image.collection]
    asked = SearchRequest(collections, [examples.of_image(image, crop)], form.options())
    return redirect(searches.run(request.user, asked))


@require_POST
def again(request: Request, pk: str) -> HttpResponse:
    """A search with what its page has changed. With a `rival` method, that one searches too."""
    earlier = own_search(request, pk)
    asked = _changed(request, earlier) if "changed" in request.POST else SearchRequest.of(earlier)
    if asked.options.method != earlier.options["method"]:
        asked = asked.with_options(method=asked.options.method)
    search, query = searches.run(request.user, asked), {}
    if (rival := request.POST.get("rival")) and rival != search.options["method"]:
        query["beside"] = str(searches.run(request.user, asked.with_options(method=rival)).pk)
    return redirect(reverse("search", args=[search.pk], query=query))


def detail(request: Request, pk: str) -> HttpResponse:
    search, beside = own_search(request, pk), _beside(request)
    shown = [search, beside] if beside else [search]
    asked = SearchRequest.of(search)
    method = get_method(asked.options.method)
    ranking = method.ranking(asked.options.ranking)
    marked = access.images(request.user).select_related("original")
    images = marked.in_bulk([mark.image for mark in asked.marks])
    context = {
        "search": search,
        "asked": asked,
        "form": SearchForm.showing(asked.options, asked.collections),
        "method": method,
        "methods": METHODS.values(),
        "colour": ranking.colour_weight(asked.options.colour),
        "collections": access.collections(request.user),
        "marks": [(images[m.image], m.liked) for m in asked.marks if m.image in images],
        "main": search,
        "result_ids": [pk for pk, *_ in search.results],
        "beside": beside,
        "columns": [_page(request, one, 0) | {"progress": _progress(one)} for one in shown],
    }
    return render(request, "searches/detail.html", context)


def more_results(request: Request, pk: str) -> HttpResponse:
    context = _page(request, own_search(request, pk), whole_number(request, "start"))
    return render(request, "searches/_results.html", context)


def status(request: Request, pk: str) -> HttpResponse:
    """Of a page's search or, with `rival`, of the one beside it."""
    main, beside = own_search(request, pk), _beside(request)
    search = beside if beside and "rival" in request.GET else main
    context = {"search": search, "main": main, "beside": beside, "progress": _progress(search)}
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
    own = access.searches(request.user).prefetch_related(
        "collections", "examples__original", "examples__image"
    )
    try:
        return get_object_or_404(own, pk=pk)
    except ValidationError as error:
        raise Http404 from error


def _changed(request: Request, earlier: Search) -> SearchRequest:
    """The page's form holds the whole search: marks and examples that it leaves out are dropped."""
    form = SearchForm(request.POST)
    options, collections = form.options(), _collections(request)
    if "query" in request.FILES:
        return SearchRequest(
            collections, uploaded_examples(request.FILES.getlist("query")), options
        )
    asked = SearchRequest(collections, list(earlier.examples.all()), options)
    asked = asked.with_marks(
        earlier, whole_numbers(request, "like"), whole_numbers(request, "dislike")
    )
    asked = asked.with_crop(cleaned(form)["crop"])
    dropped = whole_numbers(request, "drop")
    kept = [one for number, one in enumerate(asked.examples) if number not in dropped]
    return replace(asked, examples=kept + uploaded_examples(request.FILES.getlist("more")))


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
        "hits": results.hits(search, start, PAGE_SIZE),
        "liked": {mark["image"] for mark in search.marks if mark["liked"]},
        "next_start": end if end < len(search.results) else None,
    }


def _progress(search: Search) -> Progress | None:
    method = search.options["method"]
    return searches.progress(search.collections.all(), method) if search.missed_count else None
