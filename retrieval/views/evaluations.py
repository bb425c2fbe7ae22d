from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.methods import METHODS, get_method
from retrieval.models import Image, Role
from retrieval.services.search import evaluations
from retrieval.views import plots
from retrieval.views.base import Request, visible_collection


def start(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    if request.method == "POST":
        return redirect(evaluations.start(collection, request.POST.getlist("methods")))
    context: dict[str, Any] = {
        "collection": collection,
        "methods": METHODS.values(),
        "earlier": collection.evaluations.defer("reports")[:10],
        "max_images": evaluations.MAX_IMAGES,
    }
    try:
        context["classes"] = evaluations.classes(collection)
    except InvalidRequestError as error:
        context["refusal"] = str(error)
    return render(request, "evaluations/start.html", context)


def detail(request: Request, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(access.evaluations(request.user), pk=pk)
    if request.htmx:
        if not evaluation.is_waiting:
            return HttpResponseClientRefresh()
        return render(request, "evaluations/_progress.html", {"evaluation": evaluation})
    collection = evaluation.collection
    reports = sorted(evaluation.reports.values(), key=lambda report: -report["map"])
    context = {
        "evaluation": evaluation,
        "collection": collection,
        "reports": [_presented(report, access.images(request.user)) for report in reports],
        "classes": _by_class(reports),
        "errors": {get_method(name).title: error for name, error in evaluation.errors.items()},
        "may_manage": access.role_in(request.user, collection) == Role.MANAGER,
    }
    return render(request, "evaluations/detail.html", context)


def _presented(report: dict[str, Any], visible: QuerySet[Image]) -> dict[str, Any]:
    ids = [pk for row in report["worst"] for pk, _ in row]
    images = visible.select_related("original").in_bulk(ids)
    worst = [
        [(images[pk], label, label != row[0][1]) for pk, label in row if pk in images]
        for row in report["worst"]
        if row[0][0] in images
    ]
    title, line = get_method(report["method"]).title, plots.precision_line(report["curve"])
    return report | {"title": title, "line": line, "worst": worst}


def _by_class(reports: list[dict[str, Any]]) -> list[tuple[str, list[float | None]]]:
    """Each class's mAP by every method, hardest first for the best of them."""
    best = reports[0]["classes"] if reports else {}
    return [
        (name, [report["classes"].get(name, {}).get("map") for report in reports])
        for name in sorted(best, key=lambda name: best[name]["map"])
    ]
