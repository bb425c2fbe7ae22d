"""Keeping what a search found: names, tags and downloads."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.services import edits
from retrieval.services.catalogue import tags
from retrieval.services.files import downloads
from retrieval.services.search import results, searches
from retrieval.views.base import Request, download, whole_numbers
from retrieval.views.searches import own_search

ZIPPED_BY_DEFAULT = 100


def history(request: Request) -> HttpResponse:
    own = access.searches(request.user).defer("results").order_by("-created_at")
    own = own.prefetch_related("collections", "examples__image")
    context = {
        "named": Paginator(own.exclude(name=""), 100).get_page(request.GET.get("page")),
        "recent": own.filter(name="")[:40],
        "days": searches.RETENTION.days,
    }
    return render(request, "searches/history.html", context)


@require_POST
def rename(request: Request, pk: str) -> HttpResponse:
    search = own_search(request, pk)
    old_name = search.name
    edits.check("Its name", request.POST.get("seen"), old_name)
    searches.rename(search, request.POST.get("name", ""))
    if not search.name and not old_name:
        raise InvalidRequestError("Give the search a name to keep it.")
    messages.success(request, f"Kept as “{search}”." if search.name else "The name was removed.")
    return redirect(search)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    if count := searches.delete(own_search(request, pk)):
        pages = f"{count} shared page{pluralize(count, ' stays,s stay')}"
        messages.warning(request, f"The search was deleted. Its {pages}, under Shared.")
    return redirect("searches")


@require_POST
def tag(request: Request, pk: str) -> HttpResponse:
    search, chosen = own_search(request, pk), whole_numbers(request, "chosen")
    images = access.taggable_images(request.user).filter(pk__in=chosen)
    if not chosen:
        raise InvalidRequestError("Select the results to tag.")
    count = tags.add(images, request.POST.get("tags", ""))
    done, why = f"{count} image{pluralize(count)} tagged.", "deleted, or only yours to view"
    if left := len(set(chosen)) - count:
        messages.warning(request, f"{done} {left} {pluralize(left, 'is,are')} {why}.")
    else:
        messages.success(request, done)
    return redirect(search)


def spreadsheet(request: Request, pk: str) -> StreamingHttpResponse:
    return download(results.spreadsheet(_chosen(request, pk)), "results.csv")


def archive(request: Request, pk: str) -> StreamingHttpResponse:
    hits = _chosen(request, pk, otherwise=ZIPPED_BY_DEFAULT)
    return download(downloads.archive(hit.image for hit in hits), "originals.zip")


def _chosen(request: Request, pk: str, otherwise: int | None = None) -> list[results.Hit]:
    """The selected results or, if there are none, the first."""
    search, chosen = own_search(request, pk), set(whole_numbers(request, "chosen"))
    hits = results.hits(search)
    return [hit for hit in hits if hit.image.pk in chosen] if chosen else hits[:otherwise]
