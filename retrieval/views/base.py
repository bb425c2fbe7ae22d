"""What the views share."""

from collections.abc import Iterator
from typing import TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import patch_cache_control
from django.utils.http import content_disposition_header
from django_htmx.middleware import HtmxDetails

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Box
from retrieval.models import Original
from retrieval.services import searches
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


def whole_numbers(request: HttpRequest, name: str) -> list[int]:
    """The ids that a form posted under one name."""
    texts = request.POST.getlist(name)
    if not all(text.isdecimal() and len(text) <= 18 for text in texts):
        raise BadRequest(f"{name} must be whole numbers")
    return [int(text) for text in texts]


def download(content: bytes | Iterator[bytes], name: str) -> StreamingHttpResponse:
    """A CSV or ZIP file, by its name's ending."""
    kind = "text/csv; charset=utf-8" if name.endswith(".csv") else "application/zip"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    chunks = [content] if isinstance(content, bytes) else content
    return StreamingHttpResponse(chunks, kind, headers=headers)


def patch_response(original: Original, box: Box) -> HttpResponse:
    try:
        return cached(HttpResponse(searches.picture_of(original, box).to_jpeg(90), "image/jpeg"))
    except UnreadableFileError as error:
        raise Http404 from error


def picture_response(rendition: Rendition, original: Original) -> FileResponse:
    try:
        return cached(FileResponse(rendition.open(original), content_type="image/jpeg"))
    except UnreadableFileError as error:
        raise Http404 from error


def cached(response: Response) -> Response:
    """For a picture whose URL changes whenever it does."""
    patch_cache_control(response, private=True, max_age=24 * 3600, immutable=True)
    return response
