from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.models import Survey
from retrieval.services.partitioning import class_sets, surveys
from retrieval.views.base import Request, download
from retrieval.views.forms import ExportForm
from retrieval.views.partitions import own_partition


def overview(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    own = access.partitions(request.user).filter(image__collection=collection, survey=None)
    context = {
        "collection": collection,
        "class_sets": access.class_sets(request.user).filter(collection=collection),
        "surveys": access.surveys(request.user).filter(collection=collection).defer("basis")[:30],
        "partitions": own.select_related("image__original").order_by("-updated_at")[:30],
    }
    return render(request, "surveys/overview.html", context)


@require_POST
def save_classes(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    class_set = class_sets.save(partition, request.POST.get("name", ""))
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


@never_cache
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
def take_new_images(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    surveys.take_new_images(survey, wanted="wanted" in request.POST)
    return redirect(survey)


@require_POST
def cancel(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    surveys.cancel(survey)
    return redirect(survey)


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    surveys.retry(survey)
    return redirect(survey)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    survey.delete()
    return redirect("maps", survey.collection_id)


def spreadsheet(request: Request, pk: str) -> StreamingHttpResponse:
    survey = own_survey(request, pk)
    return download(surveys.sheet(survey), f"{survey.name}.csv")


def own_survey(request: Request, pk: str) -> Survey:
    return get_object_or_404(access.surveys(request.user), pk=pk)
