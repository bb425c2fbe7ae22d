"""The printable report of a partition or a survey."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.maps.particles import ParticleOptions
from retrieval.models import Survey
from retrieval.services.partitioning import (
    assessments,
    map_pictures,
    preparations,
    report_tables,
    reports,
)
from retrieval.views import plots
from retrieval.views.base import Request, cached, cleaned
from retrieval.views.partitions import own_partition
from retrieval.views.report_forms import AssessmentForm, OptionsForm, ParticlesForm, ReferenceForm
from retrieval.views.surveys import own_survey


@never_cache
def detail(request: Request, pk: str) -> HttpResponse:
    subject = access.subject(request.user, pk)
    snapshot = reports.refreshed(subject)
    outcome = assessments.latest_outcome(snapshot)
    is_waiting = bool(snapshot.waiting or (outcome and outcome.is_waiting))
    context: dict[str, Any] = {"subject": subject, "snapshot": snapshot, "is_waiting": is_waiting}
    if request.htmx:
        return (
            render(request, "reports/_progress.html", context)
            if is_waiting
            else HttpResponseClientRefresh()
        )
    context |= (
        {"survey": subject}
        if isinstance(subject, Survey)
        else {"partition": subject, "image": subject.image}
    )
    if not is_waiting:
        context |= _contents(snapshot) | {"outcome": outcome}
    return render(request, "reports/detail.html", context)


@require_POST
def configure(request: Request, pk: str) -> HttpResponse:
    subject = access.subject(request.user, pk)
    cleaned(form := OptionsForm(reports.refreshed(subject), request.POST))
    reports.configure(subject, **form.changes())
    return redirect("report", pk)


@require_POST
def measure_particles(request: Request, pk: str) -> HttpResponse:
    subject = access.subject(request.user, pk)
    cleaned(form := ParticlesForm(reports.refreshed(subject), request.POST))
    reports.configure(subject, particles=ParticleOptions(**{**form.initial, **form.changes()}))
    return redirect(reverse("report", args=[pk]) + "#particles")


@require_POST
def retry(request: Request, pk: str) -> HttpResponse:
    preparations.retry(reports.partitions_of(access.subject(request.user, pk)))
    return redirect("report", pk)


def picture(request: Request, pk: str, name: str) -> HttpResponse:
    return cached(HttpResponse(*map_pictures.of_partition(own_partition(request, pk), name)))


def mosaic(request: Request, pk: str) -> HttpResponse:
    return cached(HttpResponse(map_pictures.mosaic(own_survey(request, pk)), "image/png"))


def _contents(snapshot: reports.Snapshot) -> dict[str, Any]:
    report, is_survey = snapshot.report, isinstance(snapshot.subject, Survey)
    return {
        "report": report,
        "mosaic": snapshot.mosaic_grid() if is_survey and snapshot.placed else None,
        "particles": [
            (kind, sizes, plots.histogram(sizes, report.length_unit[1]))
            for kind, sizes in report.particles
        ],
        "failed_check": assessments.failed_start(snapshot.subject),
        "settings": report_tables.settings_of(snapshot),
        "options_form": OptionsForm(snapshot),
        "particles_form": ParticlesForm(snapshot),
        "assessment_form": AssessmentForm(),
        "reference_form": ReferenceForm(),
    }
