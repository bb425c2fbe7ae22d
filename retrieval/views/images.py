import re
from typing import Any

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import ConflictError, InvalidRequestError, NotFoundError
from retrieval.imaging.decoding import GEOREFERENCE, omissions_in_words
from retrieval.models import Image, Role
from retrieval.services.catalogue import browsing, duplicates, extras, images, links, metadata, tags
from retrieval.services.catalogue.metadata import Edit
from retrieval.texture.words import in_words
from retrieval.views import plots
from retrieval.views.base import PAGE_SIZE, Request, original_response, rendition_response
from retrieval.views.forms import ScaleForm
from retrieval.views.search_forms import BrowseForm


def detail(request: Request, pk: int) -> HttpResponse:
    if images.missing(pk=pk, collection__in=access.collections(request.user)).exists():
        raise NotFoundError(
            "This image's file has left its linked folder, or has been replaced. If it returns "
            f"within {links.MISSING_GRACE.days} days, it gets its tags, fields and partitions back."
        )
    image = visible_image(request, pk, "suggestion", "folder_label")
    context = _field_form(image, []) | {
        "image": image,
        "may_delete": access.deletable_images(request.user).filter(pk=pk).exists(),
        "may_mask": access.images(request.user, Role.MANAGER).filter(pk=pk).exists(),
        "may_tag": access.taggable_images(request.user).filter(pk=pk).exists(),
        "omissions": omissions_in_words(image.omissions),
        "is_placed": image.own_scale[1] == GEOREFERENCE,
    }
    if image.state == Image.State.READY:
        measures = image.measures
        context |= {"readings": in_words(measures), "plot": plots.direction_plot(measures)}
        context |= _neighbours(request, image)
    return render(request, "images/detail.html", context)


def rendition(request: Request, pk: int, rendition: str) -> FileResponse:
    return rendition_response(visible_image(request, pk), rendition)


def download(request: Request, pk: int) -> FileResponse:
    return original_response(visible_image(request, pk))


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    image = get_object_or_404(access.deletable_images(request.user), pk=pk)
    heir = duplicates.delete_image(image)
    passed_on = f" Its copy “{heir.path}” got its tags and fields." if heir else ""
    messages.success(request, f"“{image.name}” was deleted.{passed_on}")
    return redirect(reverse("collection", args=[image.collection_id], query=request.GET))


@require_POST
def tag(request: Request, pk: int) -> HttpResponse:
    """Add `tags`, or `remove` one."""
    image = get_object_or_404(access.taggable_images(request.user), pk=pk)
    if "remove" in request.POST:
        tags.remove(Image.objects.filter(pk=pk), request.POST["remove"])
    else:
        tags.add(Image.objects.filter(pk=pk), request.POST.get("tags", ""))
    return render(request, "images/_tags.html", {"image": image, "may_tag": True})


@require_POST
def keep_collar(request: Request, pk: int) -> HttpResponse:
    image = get_object_or_404(access.taggable_images(request.user), pk=pk)
    extras.keep_collar(image, wanted="keep" in request.POST)
    messages.success(request, "The image and its partitions are being read again.")
    return redirect(image)


def set_scale(request: Request, pk: int) -> HttpResponse:
    image = get_object_or_404(access.taggable_images(request.user), pk=pk)
    form = ScaleForm(image, request.POST or None)
    if form.is_valid():
        count = metadata.set_pixel_size(image.collection, form.images(), form.metres())
        done = "no longer set by hand" if form.metres() is None else "set"
        messages.success(request, f"The pixel size of {count:,} image{pluralize(count)} is {done}.")
        return redirect(image)
    return render(request, "images/scale.html", {"image": image, "form": form})


@require_POST
def edit_fields(request: Request, pk: int) -> HttpResponse:
    """Each field comes as a `name`, a `value` and the value that was `seen`."""
    image = get_object_or_404(access.taggable_images(request.user), pk=pk)
    posted = map(request.POST.getlist, ("name", "value", "seen"))
    changed = [Edit(*row) for row in zip(*posted, strict=False) if row[1].split() != row[2].split()]
    problem = ""
    try:
        metadata.edit(image, changed)
    except (ConflictError, InvalidRequestError) as error:
        problem = str(error)
    image = visible_image(request, pk)
    context = {"image": image, "may_tag": True, "problem": problem}
    context |= _field_form(image, changed if problem else [])
    return render(request, "images/_editable_fields.html", context)


def _field_form(image: Image, unsaved: list[Edit]) -> dict[str, Any]:
    prefetch_related_objects([image.collection], "columns")
    typed, rows = {edit.name: edit for edit in unsaved}, []
    for column in image.collection.columns.all():
        value = image.metadata.get(column.key)
        seen = "" if value is None else " ".join(column.text(value).split())
        rows.append((column, seen, typed.pop(column.name).text if column.name in typed else seen))
    return {"field_rows": rows, "new_field": next(iter(typed.values()), None)}


def _neighbours(request: Request, image: Image) -> dict[str, Any]:
    """In the grid that led here. It gives its order and filters, or the ids that it shows."""
    if "order" not in request.GET:
        among = re.findall(r"[0-9]{1,15}", request.GET.get("among", ""))[:PAGE_SIZE]
        left = image.collection.images.in_bulk(among)
        row = [None, *(left[pk] for pk in map(int, among) if pk in left), None]
        place = row.index(image) if image in row else None
        return {"before": row[place - 1], "after": row[place + 1]} if place else {}
    form = BrowseForm(request.GET, [image.collection])
    shown = form.filters().apply(image.collection.newest_images(), image.collection)
    before, after = browsing.beside(shown, form.cleaned_data["order"], image)
    return {"before": before, "after": after}


def visible_image(request: Request, pk: int, *related: str) -> Image:
    visible = access.images(request.user).select_related("original", "collection", *related)
    return get_object_or_404(visible, pk=pk)
