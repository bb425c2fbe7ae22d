"""What the views share."""

from typing import TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import patch_cache_control
from django_htmx.middleware import HtmxDetails

from retrieval.errors import UnreadableFileError
from retrieval.models import Original
from retrieval.services.renditions import Rendition

PAGE_SIZE = 60
Response = TypeVar("Response", bound=HttpResponseBase)


class Request(HttpRequest):
    """A request that the middleware has let through."""

    user: User
    htmx: HtmxDetails


def whole_number(request: HttpRequest, name: str) -> int:
    """A query parameter, or 0 without one."""
    text = request.GET.get(name, "0")
    if not text.isdecimal() or len(text) > 18:
        raise BadRequest(f"{name} must be a whole number")
    return int(text)


def picture_response(rendition: Rendition, original: Original) -> FileResponse:
    try:
        return cached(FileResponse(rendition.open(original), content_type="image/jpeg"))
    except UnreadableFileError as error:
        raise Http404 from error


def cached(response: Response) -> Response:
    """For a picture whose URL changes whenever it does."""
    patch_cache_control(response, private=True, max_age=24 * 3600, immutable=True)
    return response
