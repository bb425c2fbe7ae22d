from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from retrieval.errors import TexsiteError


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
        if not isinstance(error, TexsiteError):
            return None
        if not request.accepts("text/html"):
            return JsonResponse({"error": str(error)}, status=400)
        if "HX-Request" in request.headers and request.method == "POST":
            return render(request, "partials/refusal.html", {"reason": str(error)})
        back = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(back, request.get_host()):
            messages.error(request, str(error))
            return redirect(back)
        return render(request, "400.html", {"reason": str(error)}, status=400)
