from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.models import DuplicateScan, Role
from retrieval.services.catalogue import duplicates
from retrieval.views.base import Request, visible_collection, whole_number, whole_numbers

GROUPS_A_PAGE = 40


def review(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    scan = DuplicateScan.objects.filter(collection=collection).first()
    context: dict[str, Any] = {"collection": collection, "scan": scan}
    if request.htmx:
        if scan and scan.is_waiting:
            return render(request, "collections/_scanning.html", context)
        return HttpResponseClientRefresh()
    if scan:
        remaining = duplicates.remaining_groups(scan)
        start = whole_number(request, "start")
        start = start if start < len(remaining) else 0
        end = start + GROUPS_A_PAGE
        groups = duplicates.load(remaining[start:end])
        shown = [image.pk for group in groups for image in group]
        editable = access.deletable_images(request.user).filter(pk__in=shown)
        context |= {
            "groups": groups,
            "start": start,
            "editable": set(editable.values_list("pk", flat=True)),
            "next_start": end if end < len(remaining) else None,
        }
    return render(request, "collections/duplicates.html", context)


@require_POST
def scan(request: Request, pk: int) -> HttpResponse:
    duplicates.start(visible_collection(request, pk))
    return redirect("duplicates", pk)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    scans = DuplicateScan.objects.filter(
        collection__in=access.collections(request.user, Role.CONTRIBUTOR)
    )
    chosen = access.deletable_images(request.user).filter(pk__in=whole_numbers(request, "chosen"))
    count = duplicates.delete(get_object_or_404(scans, collection=pk), chosen)
    messages.success(request, f"{count} image{pluralize(count)} deleted.")
    return redirect(reverse("duplicates", args=[pk], query=request.GET))
