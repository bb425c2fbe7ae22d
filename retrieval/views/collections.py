import zlib
from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event
from msgspec.structs import replace

from retrieval import access
from retrieval.imaging.files import MAX_BYTES
from retrieval.methods import METHODS
from retrieval.models import Collection, Image, Role
from retrieval.services.catalogue import (
    browsing,
    collections,
    demo,
    folders,
    images,
    refusals,
    tags,
)
from retrieval.services.indexing import feature_sets
from retrieval.views.base import PAGE_SIZE, Request, visible_collection, whole_number
from retrieval.views.forms import CollectionForm
from retrieval.views.search_forms import BrowseForm

MAX_LISTED_FAILURES = 100
MAX_LISTED_FOLDERS = 500


def home(request: Request) -> HttpResponse:
    cards = [(c, c.newest_images()[:4]) for c in access.collections(request.user)]
    context = {"cards": cards, "may_create": access.may_create_collections(request.user)}
    return render(request, "collections/home.html", context)


def create(request: Request) -> HttpResponse:
    if not access.may_create_collections(request.user):
        raise PermissionDenied
    form = CollectionForm(request.POST or None)
    if form.is_valid():
        collections.save(form.instance)
        return redirect(form.instance)
    optional = [method for method in METHODS.values() if method.best_for]
    return render(request, "collections/new.html", {"form": form, "optional_methods": optional})


@require_POST
def install_demo(request: Request) -> HttpResponse:
    if not access.may_create_collections(request.user):
        raise PermissionDenied
    return redirect(demo.install(request.user))


def detail(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    context = (
        _status(request, collection)
        | _grid(request, collection)
        | {
            "role": access.role_in(request.user, collection),
            "max_bytes": MAX_BYTES,
            "methods": METHODS.values(),
            "usable_method": feature_sets.usable_method(collection),
        }
    )
    return render(request, "collections/detail.html", context)


def grid(request: Request, pk: int) -> HttpResponse:
    context = _grid(request, visible_collection(request, pk))
    return render(request, "collections/_grid.html", context)


def sidebar(request: Request, pk: int) -> HttpResponse:
    """The folders, opened down to the one that is shown, and the tags."""
    collection = visible_collection(request, pk)
    filters = BrowseForm(request.GET, [collection]).filters()
    top = folders.tree(collection.images.filter(state=Image.State.READY))
    shown = Image.folded(folders.normal(filters.folder))
    context = {
        "collection": collection,
        "outline": list(top.outline(shown, MAX_LISTED_FOLDERS)),
        "most": MAX_LISTED_FOLDERS,
        "paths": [folder.path for folder in islice(top.walk(), 1, MAX_LISTED_FOLDERS)],
        "shown": shown,
        "tag": tags.normal(filters.tag),
        "tags": tags.counts(collection),
        "may_tag": access.role_in(request.user, collection) >= Role.CONTRIBUTOR,
    }
    return render(request, "collections/_sidebar.html", context)


def status(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    context = _status(request, collection)
    if request.GET.get("seen") == context["version"]:
        return HttpResponse(status=204)
    response = render(request, "collections/_status.html", context)
    return trigger_client_event(
        response, "collection-changed", {"busy": context["progress"].is_busy}
    )


@require_POST
def retry_failed(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk, Role.CONTRIBUTOR)
    images.retry(_editable_failures(request, collection))
    return redirect(collection)


@require_POST
def remove_failed(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk, Role.CONTRIBUTOR)
    count = images.delete(_editable_failures(request, collection).filter(link=None))
    messages.success(
        request, f"{count:,} unreadable file{pluralize(count, ' was,s were')} removed."
    )
    if left := collection.images.filter(state=Image.State.FAILED).count():
        why = "You can remove only your own uploads, and a linked file must go from its folder."
        messages.warning(request, f"{left:,} remain{pluralize(left, 's,')}. {why}")
    return redirect(collection)


def _editable_failures(request: Request, collection: Collection) -> QuerySet[Image]:
    editable = access.editable_images(request.user)
    return editable.filter(collection=collection, state=Image.State.FAILED)


def _grid(request: Request, collection: Collection) -> dict[str, Any]:
    form = BrowseForm(request.GET, [collection])
    filters = form.filters()
    order = form.cleaned_data["order"]
    cursor = browsing.Cursor(whole_number(request, "after"), form.cleaned_data["at"])
    matching = filters.apply(collection.newest_images(), collection)
    page = browsing.page(matching.prefetch_related("collection__columns"), order, cursor, PAGE_SIZE)
    context = {"collection": collection, "browse": form, "filters": filters, **page._asdict()}
    context["has_narrow_filters"] = bool(replace(filters, folder="", tag=""))
    context["order"] = order or "newest"
    if not cursor.after:
        context["matching"] = matching.aggregate(count=Count("pk"), up_to=Max("pk"))
    return context


def _status(request: Request, collection: Collection) -> dict[str, Any]:
    failures = collection.images.filter(state=Image.State.FAILED).order_by("-pk")
    progress = feature_sets.progress(collection)
    refused = refusals.of(collection, request.user)
    about_refused = refused.aggregate(count=Count("pk"), latest=Max("created_at"))
    state = (
        collection.revision,
        progress.left,
        progress.windows_left,
        progress.renewing,
        collection.failed_count,
        progress.problem,
        about_refused,
    )
    return {
        "collection": collection,
        "version": f"{zlib.crc32(repr(state).encode()):x}",
        "refused": refused[:MAX_LISTED_FAILURES],
        "refused_count": about_refused["count"],
        "progress": progress,
        "folder_problems": collection.linked_folders.exclude(error="").exists,
        "failures": failures[:MAX_LISTED_FAILURES],
        "may_mend": _editable_failures(request, collection).exists,
        "may_remove": _editable_failures(request, collection).filter(link=None).exists,
    }
