from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.maps.units import SQUARE_METRES
from retrieval.models import Partition
from retrieval.partition import clustering, suggestions
from retrieval.partition.plans import PALETTE
from retrieval.partition.result import Result
from retrieval.services.partitioning import (
    exports,
    ignored_areas,
    label_files,
    partitions,
    preparations,
)
from retrieval.views import maps
from retrieval.views.base import Request
from retrieval.views.forms import PartitionForm
from retrieval.views.images import visible_image
from retrieval.views.report_forms import ExportForm


def start(request: Request, pk: int) -> HttpResponse:
    image = visible_image(request, pk)
    class_sets = access.class_sets(request.user).filter(collection=image.collection).defer("saved")
    form = PartitionForm(request.POST or None, preparations.band_count(image.original), class_sets)
    if form.is_valid():
        return redirect(partitions.start(request.user, image, **form.cleaned_data))
    earlier = access.partitions(request.user).filter(image=image).order_by("-updated_at")
    context = {"image": image, "form": form, "class_sets": class_sets, "earlier": earlier[:10]}
    return render(request, "partitions/start.html", context)


@never_cache
def detail(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    context: dict[str, Any] = {"partition": partition, "image": partition.image}
    try:
        result = partitions.result_of(partition)
    except preparations.NotPreparedError:
        context["task"] = partition.own_preparation
        if not request.htmx:
            return render(request, "partitions/preparing.html", context)
        if context["task"].is_waiting:
            return render(request, "partitions/_progress.html", context)
    if request.htmx:
        return HttpResponseClientRefresh()
    context |= {
        "data": _facts(result, partition) | _answer(partition, result),
        "scene": result.scene,
        "has_old_mask": ignored_areas.have_changed(partition),
        "export_form": ExportForm(formats=exports.formats_of(partition, result)),
        "units": list(SQUARE_METRES) if result.grid.has_scale else [],
        "class_sets": access.class_sets(request.user)
        .filter(collection=partition.image.collection)
        .defer("saved"),
    }
    return render(request, "partitions/detail.html", context)


@require_POST
def change(request: Request, pk: str) -> HttpResponse:
    """If another tab was first, the answer is its plan, for the page to merge and send again."""
    partition, version = own_partition(request, pk), request.GET.get("version", "")
    try:
        result = partitions.change(
            partition, request.body, int(version[:9]) if version.isdecimal() else None
        )
    except preparations.NotPreparedError:
        if not partition.preparation.is_waiting:
            raise
        return JsonResponse({"isPreparing": True})
    except ConflictError:
        plan = partitions.plan_of(partition)
        return JsonResponse({"conflict": {"plan": plan, "version": partition.version}})
    return JsonResponse(_answer(partition, result))


@never_cache
def latest(request: Request, pk: str) -> HttpResponse:
    """For a tab that may be behind. It is told nothing if its version is the latest."""
    partition = own_partition(request, pk)
    if request.GET.get("version") == str(partition.version):
        return JsonResponse({})
    answer = _answer(partition, partitions.result_of(partition))
    return JsonResponse(answer | {"plan": partitions.plan_of(partition)})


@require_POST
def read_labels(request: Request, pk: str) -> HttpResponse:
    """What a file would add. The page adds it, so that it can be undone."""
    partition = own_partition(request, pk)
    if not (upload := request.FILES.get("file")):
        raise InvalidRequestError("Choose a file.")
    before = len(partition.plan.get("strokes", []))
    plan = label_files.plan_with(partition, upload.open(), request.POST.get("field", "").strip())
    return JsonResponse(
        partitions.to_json({"strokes": plan.strokes[before:], "classes": plan.classes})
    )


@require_POST
def renew_mask(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    ignored_areas.renew(partition)
    return redirect(partition)


@require_POST
def cancel(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    preparations.cancel(partitions.alone(partition))
    return redirect(partition)


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    preparations.retry(partitions.alone(partition))
    return redirect(partition)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    partition = get_object_or_404(access.partitions(request.user), pk=pk, survey=None)
    partition.delete()
    return redirect("new-partition", partition.image_id)


def tile(request: Request, pk: str, **place: Any) -> HttpResponse:
    return maps.tile(own_partition(request, pk), **place)


def own_partition(request: Request, pk: str) -> Partition:
    own = access.partitions(request.user).select_related("image", "preparation__original")
    return get_object_or_404(own.defer("basis"), pk=pk)


def _answer(partition: Partition, result: Result) -> dict[str, Any]:
    return {
        "version": partition.version,
        "mode": result.mode,
        "legend": partitions.legend_in_words(partition, result),
        "next": suggestions.next_places(result),
    }


def _facts(result: Result, partition: Partition) -> dict[str, Any]:
    scene = result.scene
    ground, tree, basis = scene.ground, clustering.load_tree(scene), partitions.basis_of(partition)
    return {
        "url": partition.get_absolute_url(),
        **maps.geometry(result),
        "plan": partitions.plan_of(partition),
        "basis": basis and basis["mode"],
        "basisClasses": list(map(int, basis["styles"]))
        if basis and basis["mode"] == "paint"
        else [],
        "preparation": partition.preparation_id,
        "palette": PALETTE,
        "splits": tree.splits(),
        "map": ground
        and {
            "name": ground.name,
            "transform": ground.transform[:6],
            "degrees": ground.crs.is_geographic,
        },
    }
