"""Linked folders, spreadsheets and masks."""

from pathlib import Path

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.imaging import scale
from retrieval.models import Role
from retrieval.services.catalogue import links, masks, metadata
from retrieval.views.base import Request, cleaned
from retrieval.views.collection_settings import managed
from retrieval.views.forms import MaskForm, SheetForm

PREVIEWED_ROWS = 8


@require_POST
def link(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.linkable_collections(request.user), pk=pk)
    links.link(collection, Path(request.POST.get("path", "").strip()))
    return redirect("collection-settings", pk)


@require_POST
def unlink(request: Request, pk: int, link_pk: int) -> HttpResponse:
    collection = get_object_or_404(access.linkable_collections(request.user), pk=pk)
    links.unlink(get_object_or_404(collection.linked_folders.all(), pk=link_pk))
    return redirect("collection-settings", pk)


@require_POST
def rescan(request: Request, pk: int, link_pk: int) -> HttpResponse:
    links.request_scan(get_object_or_404(managed(request, pk).linked_folders.all(), pk=link_pk))
    return redirect("collection-settings", pk)


def link_status(request: Request, pk: int) -> HttpResponse:
    return render(request, "collections/_links.html", {"collection": managed(request, pk)})


def fields(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user, Role.CONTRIBUTOR), pk=pk)
    if request.method == "POST":
        data = cleaned(form := SheetForm(request.POST, request.FILES))
        name, content = data["file"].name, data["file"].read(metadata.MAX_BYTES + 1)
        sheet = metadata.preview(collection, request.user, name, content, form.conventions())
        return redirect("sheet", sheet.pk)
    role = access.role_in(request.user, collection)
    context = {"collection": collection, "form": SheetForm(), "may_remove": role == Role.MANAGER}
    return render(request, "collections/fields.html", context)


def sheet(request: Request, pk: str) -> HttpResponse:
    read = get_object_or_404(access.sheets(request.user), pk=pk)
    if request.method == "POST":
        count = metadata.apply(
            read, *(request.POST.get(name, "") for name in ("pixel_size", "unit"))
        )
        messages.success(request, f"The fields of {count:,} image{pluralize(count)} were imported.")
        return redirect(read.collection)
    rows = read.joined["rows"]
    context = {
        "sheet": read,
        "collection": read.collection,
        "matched": len(rows),
        "rows": sorted(rows.items())[:PREVIEWED_ROWS],
        "units": scale.UNITS,
        "likely": metadata.likely_pixel_size(read),
    }
    return render(request, "collections/sheet.html", context)


@require_POST
def remove_column(request: Request, pk: int, column_pk: int) -> HttpResponse:
    metadata.remove_column(get_object_or_404(managed(request, pk).columns.all(), pk=column_pk))
    return redirect("fields", pk)


def draw_mask(request: Request, pk: int) -> HttpResponse:
    image = get_object_or_404(access.images(request.user, Role.MANAGER), pk=pk)
    if request.method == "POST":
        _report(request, masks.save(image, **cleaned(MaskForm(request.POST))))
        return redirect(image)
    parts = image.path.split("/")
    drawn = {mask.folder: mask.areas for mask in image.collection.masks.all()}
    folders = {
        name: drawn.get(name, []) for name in ("/".join(parts[:n]) for n in range(len(parts)))
    }
    return render(request, "images/mask.html", {"image": image, "folders": folders})


@require_POST
def remove_mask(request: Request, pk: int, mask_pk: int) -> HttpResponse:
    _report(request, masks.remove(get_object_or_404(managed(request, pk).masks.all(), pk=mask_pk)))
    return redirect("collection-settings", pk)


def _report(request: Request, count: int) -> None:
    messages.success(request, f"{count:,} image{pluralize(count)} will be indexed again.")
