"""Linked folders, spreadsheets and masks."""

from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import ConflictError, InvalidRequestError, NotFoundError
from retrieval.imaging import scale
from retrieval.models import Role
from retrieval.services import edits
from retrieval.services.catalogue import links, masks, metadata, sheets
from retrieval.sheets.layouts import Layout
from retrieval.sheets.values import Conventions, with_symbol
from retrieval.views.base import Request, cleaned, visible_collection, whole_numbers
from retrieval.views.collection_settings import links_of, managed
from retrieval.views.edit_forms import seen_in
from retrieval.views.forms import MaskForm
from retrieval.views.sheet_forms import ChoicesForm, KindForm, LayoutForm, SheetForm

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
    linked = get_object_or_404(managed(request, pk).linked_folders.all(), pk=link_pk)
    links.request_scan(linked, max(whole_numbers(request, "allow_removal"), default=0))
    return redirect("collection-settings", pk)


def link_status(request: Request, pk: int) -> HttpResponse:
    return render(request, "collections/_links.html", links_of(managed(request, pk)))


def fields(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk, Role.CONTRIBUTOR)
    if request.method == "POST":
        data = cleaned(SheetForm(request.POST, request.FILES))
        name, content = data["file"].name, data["file"].read(sheets.MAX_BYTES + 1)
        sheet = sheets.preview(collection, request.user, name, content, Layout())
        return redirect("sheet", sheet.pk)
    role = access.role_in(request.user, collection)
    context = {"collection": collection, "form": SheetForm(), "may_remove": role == Role.MANAGER}
    context["kind_form"] = KindForm(auto_id=False)
    return render(request, "collections/fields.html", context)


def sheet(request: Request, pk: str) -> HttpResponse:
    """The preview. It is asked for again whenever a choice on it changes."""
    if not (read := access.sheets(request.user).defer("content").filter(pk=pk).first()):
        raise NotFoundError("This preview has ended: it was imported, or is over a day old.")
    if request.method == "POST":
        layout, is_import = (
            LayoutForm(read, request.POST).layout(),
            "read_again" not in request.POST,
        )
        if not is_import or layout != sheets.layout_of(read):
            sheets.read_again(read, layout)
            if is_import:
                messages.info(request, "It has been read again as you chose. Check it, and import.")
            return redirect("sheet", read.pk)
    context: dict[str, Any] = {"sheet": read, "collection": read.collection}
    context["layout_form"] = LayoutForm(read)
    if read.joined is None:
        return render(request, "collections/sheet.html", context)
    given = request.POST or request.GET
    choices = ChoicesForm(given).choices() if given else sheets.likely_choices(read)
    context["choices"] = choices
    try:
        context["outcome"] = outcome = sheets.outcome(read, choices)
        if request.method == "POST":
            edits.check("What this sheet does", request.POST.get("seen"), outcome.digest)
            count = sheets.apply(read, choices)
            done = f"The fields of {count:,} image{pluralize(count)} were imported."
            messages.success(request, done)
            return redirect(read.collection)
    except (ConflictError, InvalidRequestError) as error:
        context["problem"] = str(error)
    if request.htmx:
        return render(request, "collections/_sheet_outcome.html", context)
    rows = read.joined["rows"]
    context |= {
        "matched": len(rows),
        "rows": [
            (path, _as_shown(read.joined, rows[path])) for path in sorted(rows)[:PREVIEWED_ROWS]
        ],
        "units": scale.UNITS,
    }
    return render(request, "collections/sheet.html", context)


def _as_shown(joined: dict[str, Any], values: list[Any]) -> list[str]:
    symbols = (joined.get("symbols", {}).get(name, "") for name, _ in joined["kinds"])
    pairs = zip(values, symbols, strict=True)
    return ["" if value is None else with_symbol(value, symbol) for value, symbol in pairs]


@require_POST
def set_kind(request: Request, pk: int, column_pk: int) -> HttpResponse:
    column = get_object_or_404(managed(request, pk).columns.all(), pk=column_pk)
    given = cleaned(KindForm(request.POST))
    metadata.set_kind(column, given.pop("kind"), Conventions(**given))
    messages.success(request, f"“{column}” is now a {column.kind} field.")
    return redirect("fields", pk)


@require_POST
def remove_column(request: Request, pk: int, column_pk: int) -> HttpResponse:
    metadata.remove_column(get_object_or_404(managed(request, pk).columns.all(), pk=column_pk))
    return redirect("fields", pk)


def draw_mask(request: Request, pk: int) -> HttpResponse:
    image = get_object_or_404(access.images(request.user, Role.MANAGER), pk=pk)
    draft, status = None, 200
    if request.method == "POST":
        draft = cleaned(MaskForm(request.POST))
        draft["seen"] = seen_in(request.POST, list[list[float]])
        try:
            _report(request, masks.save(image, **draft))
            return redirect(image)
        except (ConflictError, InvalidRequestError) as error:
            messages.error(request, str(error))
            status = error.status
    parts = image.path.split("/")
    drawn = {mask.folder: mask.areas for mask in image.collection.masks.all()}
    folders = {
        name: drawn.get(name, []) for name in ("/".join(parts[:n]) for n in range(len(parts)))
    }
    context = {"image": image, "folders": folders, "draft": draft}
    return render(request, "images/mask.html", context, status=status)


@require_POST
def remove_mask(request: Request, pk: int, mask_pk: int) -> HttpResponse:
    mask = get_object_or_404(managed(request, pk).masks.all(), pk=mask_pk)
    edits.check("This mask", seen_in(request.POST, list[list[float]]), mask.areas)
    _report(request, masks.remove(mask))
    return redirect("collection-settings", pk)


def _report(request: Request, count: int) -> None:
    messages.success(request, f"{count:,} image{pluralize(count)} will be indexed again.")
