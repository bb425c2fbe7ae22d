import csv

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.models import Survey
from retrieval.services import partitions, preparations, surveys
from retrieval.views.base import Request
from retrieval.views.forms import ExportForm
from retrieval.views.partitions import own_partition


def overview(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    own = access.partitions(request.user).filter(image__collection=collection, survey=None)
    context = {
        "collection": collection,
        "class_sets": access.class_sets(request.user).filter(collection=collection),
        "surveys": access.surveys(request.user).filter(collection=collection)[:30],
        "partitions": own.select_related("image__original").order_by("-updated_at")[:30],
    }
    return render(request, "surveys/overview.html", context)


@require_POST
def save_classes(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    class_set = partitions.save_classes(partition, request.POST.get("name", ""))
    messages.success(request, f"The examples are saved in “{class_set}”.")
    return redirect("maps", class_set.collection_id)


@require_POST
def delete_classes(request: Request, pk: int) -> HttpResponse:
    class_set = get_object_or_404(access.class_sets(request.user), pk=pk)
    class_set.delete()
    return redirect("maps", class_set.collection_id)


@require_POST
def start(request: Request, pk: int) -> HttpResponse:
    return redirect(surveys.start(get_object_or_404(access.class_sets(request.user), pk=pk)))


def detail(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    table = surveys.table(survey)
    if request.htmx and not table.waiting:
        return HttpResponseClientRefresh()
    context = {
        "survey": survey,
        "table": table,
        "export_form": ExportForm(vectors_only=True),
        "has_problems": any(row.problem for row in table.rows),
    }
    return render(
        request, "surveys/_table.html" if request.htmx else "surveys/detail.html", context
    )


@require_POST
def cancel(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    preparations.cancel(surveys.preparations_of(survey))
    return redirect(survey)


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    preparations.retry(surveys.preparations_of(survey))
    return redirect(survey)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    survey.delete()
    return redirect("maps", survey.collection_id)


def spreadsheet(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    disposition = content_disposition_header(True, f"{survey.name}.csv")
    response = HttpResponse(
        "\ufeff", "text/csv; charset=utf-8"
    )  # The mark tells Excel it is UTF-8.
    response["Content-Disposition"] = str(disposition)
    sheet = csv.writer(response)
    sheet.writerow(["image", "class", "hectares", "percent", "pixels", "problem"])
    for row in surveys.table(survey).rows:
        image = _as_text(row.partition.image.path)
        for area in filter(None, row.areas):
            hectares = "" if area["hectares"] is None else f"{area['hectares']:.6f}"
            share = f"{100 * area['share']:.3f}"
            sheet.writerow([image, _as_text(area["name"]), hectares, share, area["pixels"], ""])
        if not row.areas:
            sheet.writerow([image, "", "", "", "", row.problem or "Not measured yet."])
    return response


def own_survey(request: Request, pk: str) -> Survey:
    return get_object_or_404(access.surveys(request.user), pk=pk)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
