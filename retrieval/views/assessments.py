"""Checking a map's accuracy: one point after another, each shown without the map's answer."""

from itertools import chain, repeat
from string import ascii_lowercase

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.maps.legends import OTHER
from retrieval.models import Assessment
from retrieval.services.partitioning import assessments, map_pictures, preparations
from retrieval.views.base import Request, cached, cleaned
from retrieval.views.report_forms import AssessmentForm, ReferenceForm

_KEYS = "123456789" + ascii_lowercase


@require_POST
def start(request: Request, pk: str) -> HttpResponse:
    subject = access.subject(request.user, pk)
    form = AssessmentForm if "size" in request.POST else ReferenceForm
    return redirect(assessments.start(subject, **cleaned(form(request.POST, request.FILES))))


@never_cache
def detail(request: Request, pk: str) -> HttpResponse:
    """It waits for the points, and then leads to the next one or to the report."""
    assessment = _own(request, pk)
    if assessment.is_waiting and not assessment.coverages:
        template = "assessments/_progress.html" if request.htmx else "assessments/drawing.html"
        return render(request, template, {"assessment": assessment})
    if request.htmx:
        return HttpResponseClientRefresh()
    return redirect(assessments.open_points(assessment).first() or _report(assessment))


@never_cache
def point(request: Request, pk: str, number: int) -> HttpResponse:
    assessment = _own(request, pk)
    if not (
        found := assessment.points.filter(number=number).first()
    ):  # Its image has been deleted.
        return redirect(assessment)
    if request.method == "POST":
        assessments.answer(found, request.POST.get("truth", ""))
        return redirect(
            assessments.open_points(assessment).filter(number__gt=number).first() or assessment
        )
    is_prepared = preparations.has_working_copy(found.partition.preparation)
    if request.htmx:
        return (
            HttpResponseClientRefresh()
            if is_prepared or found.partition.preparation.stop_reason
            else HttpResponse(status=204)
        )
    classes = [kind for kind in assessment.current_classes if kind.id != OTHER.id]
    shown = assessment.points.exclude(mapped="")
    context = {
        "assessment": assessment,
        "point": found,
        "is_prepared": is_prepared,
        "choices": [*zip(classes, chain(_KEYS, repeat("")), strict=False), (OTHER, "0")],
        "previous": shown.filter(number__lt=number).last(),
        "next": shown.filter(number__gt=number).first(),
        "views": [("near", "The place, close up"), ("far", "Its surroundings")],
        "answered": shown.exclude(truth="").count(),
        "total": shown.count(),
        "report_url": _report(assessment),
    }
    return render(request, "assessments/point.html", context)


def picture(request: Request, pk: str, number: int, view: str) -> HttpResponse:
    found = get_object_or_404(_own(request, pk).points, number=number)
    return cached(HttpResponse(map_pictures.of_point(found, view), "image/jpeg"))


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    assessment = _own(request, pk)
    assessments.retry(assessment)
    return redirect(assessment)


@require_POST
def delete(request: Request, pk: str) -> HttpResponse:
    assessment = _own(request, pk)
    assessment.delete()
    return redirect(_report(assessment))


def _own(request: Request, pk: str) -> Assessment:
    return get_object_or_404(access.assessments(request.user), pk=pk)


def _report(assessment: Assessment) -> str:
    return reverse("report", args=[assessment.partition_id or assessment.survey_id]) + "#accuracy"
