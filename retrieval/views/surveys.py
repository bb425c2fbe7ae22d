from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.models import Survey
from retrieval.services.partitioning import exports, preparations, report_tables, reports, surveys
from retrieval.views.base import Request, download, visible_collection
from retrieval.views.class_sets import own_set
from retrieval.views.report_forms import ExportForm


def overview(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    own = access.partitions(request.user).filter(image__collection=collection, survey=None)
    context = {
        "collection": collection,
        "image_count": surveys.count(collection),
        "folders": surveys.folders(collection),
        "class_sets": access.class_sets(request.user).filter(collection=collection),
        "surveys": access.surveys(request.user).filter(collection=collection).defer("basis")[:30],
        "partitions": own.select_related("image__original").order_by("-updated_at")[:30],
    }
    return render(request, "surveys/overview.html", context)


@require_POST
def start(request: Request, pk: int) -> HttpResponse:
    return redirect(surveys.start(own_set(request, pk), request.POST.get("folder", "")))


@never_cache
def detail(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    snapshot = reports.refreshed(survey)
    if request.htmx and not snapshot.waiting:
        return HttpResponseClientRefresh()
    context = {
        "survey": survey,
        "snapshot": snapshot,
        "report": snapshot.report,
        "export_form": ExportForm(formats=exports.SURVEY_FORMATS),
        "has_problems": any(row.problem for row in snapshot.report.rows),
    }
    return render(
        request, "surveys/_progress.html" if request.htmx else "surveys/detail.html", context
    )


@require_POST
def take_new_images(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    surveys.take_new_images(survey, wanted="wanted" in request.POST)
    return redirect(survey)


@require_POST
def cancel(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    preparations.cancel(survey.partitions.all())
    return redirect(survey)


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    preparations.retry(survey.partitions.all())
    return redirect(survey)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    survey = own_survey(request, pk)
    survey.delete()
    return redirect("maps", survey.collection_id)


def spreadsheet(request: Request, pk: str) -> StreamingHttpResponse:
    survey = own_survey(request, pk)
    return download(*report_tables.areas_sheet(survey))


def own_survey(request: Request, pk: str) -> Survey:
    return get_object_or_404(access.surveys(request.user), pk=pk)
