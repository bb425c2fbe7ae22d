from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from retrieval.services import health
from retrieval.views.base import Request


@never_cache
@login_not_required
def check(request: HttpRequest) -> HttpResponse:
    """Well whenever pages can be served. A dead queue delays indexing, and stops no page."""
    is_up = health.database_is_up()
    return JsonResponse({"status": "ok" if is_up else "no database"}, status=200 if is_up else 503)


def status(request: Request) -> HttpResponse:
    if not request.user.is_staff:
        raise PermissionDenied
    return render(request, "status.html", {"status": health.status()})
