from dataclasses import asdict
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.models import Partition
from retrieval.partition import clustering
from retrieval.partition.results import Result
from retrieval.partition.scene import Scene
from retrieval.services.partitioning import partitions, preparations
from retrieval.views import maps
from retrieval.views.base import Request
from retrieval.views.forms import ExportForm, PartitionForm
from retrieval.views.images import visible_image


def start(request: Request, pk: int) -> HttpResponse:
    image = visible_image(request, pk)
    class_sets = access.class_sets(request.user).filter(collection=image.collection).defer("saved")
    form = PartitionForm(request.POST or None, preparations.band_count(image.original), class_sets)
    if form.is_valid():
        return redirect(partitions.start(request.user, image, **form.cleaned_data))
    earlier = access.partitions(request.user).filter(image=image).order_by("-updated_at")
    context = {"image": image, "form": form, "class_sets": class_sets, "earlier": earlier[:10]}
    return render(request, "partitions/start.html", context)


def detail(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    context: dict[str, Any] = {
        "partition": partition,
        "image": partition.image,
        "task": partition.preparation,
    }
    try:
        result = partitions.result_of(partition)
    except preparations.NotPreparedError:
        if not request.htmx:
            return render(request, "partitions/preparing.html", context)
        if partition.preparation.is_waiting:
            return render(request, "partitions/_progress.html", context)
    if request.htmx:
        return HttpResponseClientRefresh()
    context |= {
        "data": _facts(result.scene, partition) | _answer(partition, result),
        "scene": result.scene,
        "export_form": ExportForm(),
        "class_sets": access.class_sets(request.user).filter(collection=partition.image.collection),
    }
    return render(request, "partitions/detail.html", context)


@require_POST
def change(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    result = partitions.change(partition, request.body)
    return JsonResponse(_answer(partition, result))


@require_POST
def cancel(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    preparations.cancel(partition.preparation)
    return redirect(partition)


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    preparations.retry(partition.preparation)
    return redirect(partition)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    partition = get_object_or_404(access.partitions(request.user), pk=pk, survey=None)
    partition.delete()
    return redirect("new-partition", partition.image_id)


def tile(request: Request, pk: str, **place: Any) -> HttpResponse:
    return maps.tile(own_partition(request, pk), **place)


def own_partition(request: Request, pk: str) -> Partition:
    own = access.partitions(request.user).select_related("image", "preparation")
    return get_object_or_404(own, pk=pk)


def _answer(partition: Partition, result: Result) -> dict[str, Any]:
    legend = [asdict(entry) for entry in result.legend]
    return {"plan": partitions.plan_of(partition), "version": partition.version, "legend": legend}


def _facts(scene: Scene, partition: Partition) -> dict[str, Any]:
    ground, tree = scene.ground, clustering.load_tree(scene)
    return {
        "url": partition.get_absolute_url(),
        **maps.geometry(scene),
        "basis": partition.basis and partition.basis["mode"],
        "splits": tree.splits(),
        "map": ground
        and {
            "name": ground.name,
            "transform": ground.transform[:6],
            "degrees": ground.crs.is_geographic,
            "metresPerPixel": ground.metres_per_pixel(),
        },
    }
