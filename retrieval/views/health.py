from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.services.background import tasks
from retrieval.services.maintenance import health, monitoring
from retrieval.views.base import Request


@never_cache
@login_not_required
def check(request: HttpRequest) -> HttpResponse:
    """Well whenever pages can be served. A dead queue delays indexing, and stops no page."""
    is_up = health.database_is_up()
    return JsonResponse({"status": "ok" if is_up else "no database"}, status=200 if is_up else 503)


def status(request: Request) -> HttpResponse:
    _check_admin(request)
    return render(request, "status.html", {"status": health.status()})


@require_POST
def cancel_task(request: Request, type_name: str, pk: str) -> HttpResponse:
    _check_admin(request)
    cancelled = tasks.cancel(monitoring.task_named(type_name, pk))
    messages.info(request, "Cancelled." if cancelled else "That task had already ended.")
    return redirect("status")


@require_POST
def retry_task(request: Request, type_name: str, pk: str) -> HttpResponse:
    _check_admin(request)
    tasks.retry(monitoring.task_named(type_name, pk))
    return redirect("status")


def _check_admin(request: Request) -> None:
    if not access.may_monitor(request.user):
        raise PermissionDenied
