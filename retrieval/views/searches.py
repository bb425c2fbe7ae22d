from typing import Any

from django.core.exceptions import ValidationError
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging.files import Entry
from retrieval.methods import METHODS, get_method
from retrieval.models import Search
from retrieval.services import feature_sets, renditions, searches
from retrieval.views.base import PAGE_SIZE, Request, picture_response, whole_number
from retrieval.views.images import visible_image


@require_POST
def by_file(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    file = request.FILES.get("query")
    if file is None:
        raise InvalidRequestError("Choose an image to search with.")
    entry = Entry(str(file.name), file.open)
    try:
        return redirect(searches.search_by_file(request.user, collection, entry, _choice(request)))
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{entry.name}: {error}") from error


@require_POST
def by_image(request: Request, pk: int) -> HttpResponse:
    image = visible_image(request, pk)
    return redirect(searches.search_by_image(request.user, image, _choice(request)))


@require_POST
def again(request: Request, pk: str) -> HttpResponse:
    """The same query with other options, shown alone or `beside` another search."""
    search = searches.search_again(_search(request, pk), _choice(request))
    beside = request.POST.get("beside")
    return redirect(
        reverse("search", args=[search.pk], query={"beside": beside} if beside else None)
    )


def detail(request: Request, pk: str) -> HttpResponse:
    search, beside = _search(request, pk), _beside(request)
    shown = [(beside, search), (search, beside)] if beside else [(search, None)]
    context = {
        "search": search,
        "collection": search.collection,
        "method": get_method(search.method),
        "methods": METHODS.values(),
        "beside": beside,
        "columns": [_page(request, one, 0) | _status(one, other) for one, other in shown],
    }
    return render(request, "searches/detail.html", context)


def tiles(request: Request, pk: str, image_pk: int) -> HttpResponse:
    search, image = _search(request, pk), visible_image(request, image_pk)
    query_tiles, image_tiles = zip(*searches.tile_pairs(search, image), strict=True)
    context = {
        "search": search,
        "image": image,
        "query_tiles": [query_tiles.index(tile) + 1 for tile in range(9)],
        "image_tiles": [image_tiles.index(tile) + 1 for tile in range(9)],
    }
    return render(request, "searches/tiles.html", context)


def results(request: Request, pk: str) -> HttpResponse:
    context = _page(request, _search(request, pk), whole_number(request, "start"))
    return render(request, "searches/_results.html", context)


def status(request: Request, pk: str) -> HttpResponse:
    return render(request, "searches/_status.html", _status(_search(request, pk), _beside(request)))


def query_picture(request: Request, pk: str) -> FileResponse:
    return picture_response(renditions.THUMBNAIL, _search(request, pk).query)


def _search(request: Request, pk: str) -> Search:
    own = access.searches(request.user).select_related("collection", "query")
    try:
        return get_object_or_404(own, pk=pk)
    except ValidationError as error:
        raise Http404 from error


def _beside(request: Request) -> Search | None:
    pk = request.GET.get("beside")
    return _search(request, pk) if pk else None


def _choice(request: Request) -> searches.Choice:
    form = request.POST
    return searches.Choice(form.get("method", ""), form.get("ranking", ""), "ignore_colour" in form)


def _page(request: Request, search: Search, start: int) -> dict[str, Any]:
    end = start + PAGE_SIZE
    return {
        "search": search,
        "title": get_method(search.method).title,
        "matches_tiles": searches.matches_tiles(search),
        "hits": searches.hits(request.user, search, start, PAGE_SIZE),
        "next_start": end if end < len(search.results) else None,
    }


def _status(search: Search, other: Search | None) -> dict[str, Any]:
    progress = search.missed_count and feature_sets.progress(search.collection, search.method)
    return {"search": search, "other": other, "progress": progress}
