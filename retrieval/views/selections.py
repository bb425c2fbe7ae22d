"""What the bar under a grid or a map does with the selected images."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from retrieval.errors import ConflictError
from retrieval.models import Role
from retrieval.services.catalogue import folders
from retrieval.services.catalogue.selections import Selection
from retrieval.services.search import examples, searches
from retrieval.services.search.search_requests import MAX_EXAMPLES, Options, SearchRequest
from retrieval.views.base import Request, came_from, cleaned, download, visible_collection
from retrieval.views.search_forms import BrowseForm

_GONE = "Someone may have deleted an image meanwhile."
_OWN_UPLOADS = f"That takes a manager or its uploader, and an image that is not linked. {_GONE}"


class SelectionForm(forms.Form):
    """Some `ids`, or the `count` images `up_to` an id that fit the address's filters but those."""

    ids = forms.RegexField(r"^[0-9]{1,15}(,[0-9]{1,15})*$", required=False)
    up_to = forms.IntegerField(required=False, min_value=0, max_value=2**53)
    count = forms.IntegerField(required=False)


@require_POST
def tag(request: Request, pk: int) -> HttpResponse:
    selection, names = _selection(request, pk, Role.CONTRIBUTOR), request.POST.get("tags", "")
    if "remove" in request.POST:
        return _report(request, selection, selection.untag(names), "untagged")
    return _report(request, selection, selection.tag(names), "tagged")


@require_POST
def move(request: Request, pk: int) -> HttpResponse:
    selection = _selection(request, pk, Role.CONTRIBUTOR)
    folder = folders.normal(request.POST.get("to", ""))
    where = f"moved to “{folder}”" if folder else "moved out of all folders"
    why = f"{_OWN_UPLOADS} A folder also cannot hold the same file twice under one name."
    return _report(request, selection, selection.move(folder), where, why)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    selection = _selection(request, pk, Role.CONTRIBUTOR)
    return _report(request, selection, selection.delete(), "deleted", _OWN_UPLOADS)


@require_POST
def archive(request: Request, pk: int) -> HttpResponseBase:
    return download(_selection(request, pk).archive(), "images.zip")


@require_POST
def search(request: Request, pk: int) -> HttpResponse:
    selection = _selection(request, pk)
    chosen = [examples.of_image(image) for image in selection.images(MAX_EXAMPLES, "search with")]
    asked = SearchRequest([selection.collection], chosen, Options())
    return redirect(searches.run(request.user, asked))


def _selection(request: Request, pk: int, role: Role = Role.VIEWER) -> Selection:
    collection, given = visible_collection(request, pk, role), cleaned(SelectionForm(request.POST))
    ids = [int(text) for text in given["ids"].split(",") if text]
    if given["up_to"] is None:
        return Selection(request.user, collection, ids)
    filters = BrowseForm(request.GET, [collection]).filters()
    matching = Selection.matching(request.user, collection, filters, given["up_to"])
    if given["count"] != len(matching.ids):
        raise ConflictError(
            "The list of images that match has changed since you selected them, so nothing was "
            "done. Press All that match again."
        )
    return matching.without(ids)


def _report(
    request: Request, selection: Selection, count: int, done: str, why_not: str = _GONE
) -> HttpResponse:
    messages.success(request, f"{count:,} image{pluralize(count, ' was,s were')} {done}.")
    if (left := len(set(selection.ids)) - count) > 0:
        were_not = f"{left:,} {pluralize(left, 'was,were')} not."
        messages.warning(request, f"{were_not} {why_not}")
    return redirect(came_from(request) or selection.collection)
