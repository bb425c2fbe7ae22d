from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import NotFoundError
from retrieval.imaging.decoding import GEOREFERENCE, omissions_in_words
from retrieval.models import Image, Role
from retrieval.services.catalogue import duplicates, extras, images, links, metadata, tags
from retrieval.texture.words import in_words
from retrieval.views import plots
from retrieval.views.base import Request, original_response, rendition_response
from retrieval.views.forms import ScaleForm


def detail(request: Request, pk: int) -> HttpResponse:
    if images.missing(pk=pk, collection__in=access.collections(request.user)).exists():
        raise NotFoundError(
            "This image's file has left its linked folder, or has been replaced. If it returns "
            f"within {links.MISSING_GRACE.days} days, it gets its tags, fields and partitions back."
        )
    image = visible_image(request, pk)
    context = {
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
    return redirect(image.collection)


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


def visible_image(request: Request, pk: int) -> Image:
    visible = access.images(request.user).select_related("original", "collection")
    return get_object_or_404(visible, pk=pk)
