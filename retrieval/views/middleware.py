import logging
import time
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from retrieval.errors import NotFoundError, TexsiteError
from retrieval.views.base import came_from, explained

logger = logging.getLogger(__name__)


def log_requests(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def logged(request: HttpRequest) -> HttpResponse:
        start, response = time.perf_counter(), respond(request)
        # The route, not the path: that may hold the token of a shared page or an invitation.
        route = request.resolver_match.route if request.resolver_match else "(unknown)"
        if logger.isEnabledFor(logging.INFO) and route != "health/":
            taken, user = 1000 * (time.perf_counter() - start), getattr(request, "user", "-")
            logger.info(
                "%s /%s %s %.0f ms %s", request.method, route, response.status_code, taken, user
            )
        return response

    return logged


class SignInMiddleware(LoginRequiredMiddleware):
    """Sign-in on every page. A script is told so, since it cannot use the sign-in form."""

    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponseBase:
        if "HX-Request" in request.headers:
            return HttpResponseClientRefresh()
        if not request.accepts("text/html"):
            return JsonResponse({"error": "You have been signed out. Sign in again."}, status=403)
        return super().handle_no_permission(request, view_func)


class DomainErrorMiddleware(MiddlewareMixin):
    """Shows a domain error's sentence, on the page that the person came from where possible."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        back = came_from(request)
        # A shared page sends only the site's address.
        can_go_back = request.method == "POST" and back and not request.path.startswith("/s/")
        if isinstance(error, Http404) and can_go_back:
            error = NotFoundError("That has been deleted, or is no longer open to you.")
        error = explained(error)
        if not isinstance(error, TexsiteError):
            return None
        if not request.accepts("text/html"):
            return JsonResponse({"error": str(error)}, status=error.status)
        if "HX-Request" in request.headers and request.method == "POST":
            return render(request, "partials/refusal.html", {"reason": str(error)})
        if can_go_back:
            messages.error(request, str(error))
            return redirect(back)
        page = "404.html" if error.status == 404 else "400.html"
        return render(request, page, {"reason": str(error)}, status=error.status)
