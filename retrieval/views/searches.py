from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging.files import Entry
from retrieval.methods import get_method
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
    return redirect(searches.search_again(_search(request, pk), _choice(request)))


def detail(request: Request, pk: str) -> HttpResponse:
    search = _search(request, pk)
    context = _page(request, search, 0) | _status(search)
    context |= {"collection": search.collection, "method": get_method(search.method)}
    return render(request, "searches/detail.html", context)


def results(request: Request, pk: str) -> HttpResponse:
    context = _page(request, _search(request, pk), whole_number(request, "start"))
    return render(request, "searches/_results.html", context)


def status(request: Request, pk: str) -> HttpResponse:
    return render(request, "searches/_status.html", _status(_search(request, pk)))


def query_picture(request: Request, pk: str) -> FileResponse:
    return picture_response(renditions.THUMBNAIL, _search(request, pk).query)


def _search(request: Request, pk: str) -> Search:
    own = access.searches(request.user).select_related("collection", "query")
    return get_object_or_404(own, pk=pk)


def _choice(request: Request) -> searches.Choice:
    return searches.Choice(request.POST.get("method", ""), request.POST.get("ranking", ""))


def _page(request: Request, search: Search, start: int) -> dict[str, Any]:
    end = start + PAGE_SIZE
    return {
        "search": search,
        "hits": searches.hits(request.user, search, start, PAGE_SIZE),
        "next_start": end if end < len(search.results) else None,
    }


def _status(search: Search) -> dict[str, Any]:
    progress = search.missed_count and feature_sets.progress(search.collection, search.method)
    return {"search": search, "progress": progress}
