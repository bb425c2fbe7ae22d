"""What the views share."""

import errno
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import segno
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest, ObjectDoesNotExist
from django.db import DatabaseError, DataError, IntegrityError, OperationalError
from django.forms import BaseForm
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django_htmx.middleware import HtmxDetails

from retrieval import access
from retrieval.errors import (
    ConflictError,
    DiskFullError,
    InvalidRequestError,
    NotFoundError,
    TexsiteError,
)
from retrieval.imaging import Box
from retrieval.models import Collection, Example, Image, Role
from retrieval.services.files import originals
from retrieval.services.files.renditions import RENDITIONS
from retrieval.services.search import examples

PAGE_SIZE = 60
_FOREIGN_KEY_VIOLATION, _DEADLOCK = "23503", "40P01"
"""PostgreSQL's codes."""
_KINDS = {
    "csv": "text/csv; charset=utf-8",
    "zip": "application/zip",
    "png": "image/png",
    "json": "application/json",
}


class Request(HttpRequest):
    """A request that the middleware has let through."""

    user: User
    htmx: HtmxDetails


class Slice[Row](NamedTuple):
    rows: Sequence[Row]
    total: int
    start: int
    previous: int | None
    next: int | None


def explained(error: Exception) -> Exception:
    """A domain error in place of one from the disk or the database, where people can act on it."""
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or (isinstance(error, OperationalError) and "disk is full" in str(error)):
        return DiskFullError("The server's disk is full, so this was not saved. Try again later.")
    if _sqlstate(error) == _DEADLOCK or (
        _means_deleted(error) and "still referenced" in str(error)
    ):
        return ConflictError("Someone else was changing this at the same moment. Try again.")
    if _means_deleted(error):
        return NotFoundError("What you were working on has just been deleted.")
    if isinstance(error, DataError):
        return InvalidRequestError("A value is too long, or holds a character that cannot be kept.")
    return error


def _means_deleted(error: Exception) -> bool:
    """Whether a row that the request had read was gone when it was next needed."""
    if isinstance(error, IntegrityError):
        return _sqlstate(error) == _FOREIGN_KEY_VIOLATION or "foreign key" in str(error).lower()
    if isinstance(error, DatabaseError):
        return "did not affect any rows" in str(error)
    return isinstance(error, ObjectDoesNotExist)


def _sqlstate(error: Exception) -> str | None:
    return getattr(error.__cause__, "sqlstate", None)


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The data of a form that has no page of its own to show its errors on."""
    for name, errors in form.errors.items():
        label = f"{form[name].label}: " if name in form.fields else ""
        raise InvalidRequestError(f"{label}{errors[0]}")
    return form.cleaned_data


def came_from(request: HttpRequest) -> str:
    """The page of this site that sent a request, if the browser says."""
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else ""


def visible_collection(request: Request, pk: int, role: Role = Role.VIEWER) -> Collection:
    return get_object_or_404(access.collections(request.user, role), pk=pk)


def address_of(request: HttpRequest | None) -> str:
    return request.META.get("REMOTE_ADDR", "")[:64] if request else ""


def public_url(request: HttpRequest, path: str) -> str:
    """An address for someone else, who may not reach the site by the name that this person uses."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


def qr_code(url: str) -> str:
    return segno.make(url).svg_data_uri(scale=4, light="white")


def original_response(image: Image) -> FileResponse:
    file, kind = originals.open_original(image.original), "application/octet-stream"
    return FileResponse(file, as_attachment=True, filename=image.name, content_type=kind)


def whole_number(request: HttpRequest, name: str) -> int:
    """A query parameter, or 0 without one."""
    text = request.GET.get(name, "0")
    if not text.isdecimal() or len(text) > 18:
        raise BadRequest(f"{name} must be a whole number")
    return int(text)


def paged[Row](request: HttpRequest, rows: Sequence[Row]) -> Slice[Row]:
    """The rows from the address's `start`, or the first ones if there are no longer so many."""
    start = whole_number(request, "start")
    start = start if start < len(rows) else 0
    following = start + PAGE_SIZE if start + PAGE_SIZE < len(rows) else None
    previous = max(start - PAGE_SIZE, 0) if start else None
    return Slice(rows[start : start + PAGE_SIZE], len(rows), start, previous, following)


def whole_numbers(request: HttpRequest, name: str) -> list[int]:
    """The ids that a form posted under one name."""
    texts = request.POST.getlist(name)
    if not all(text.isdecimal() and len(text) <= 18 for text in texts):
        raise BadRequest(f"{name} must be whole numbers")
    return [int(text) for text in texts]


def download(content: bytes | Iterator[bytes], name: str) -> StreamingHttpResponse:
    kind = _KINDS[name.rpartition(".")[2]]
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    chunks = [content] if isinstance(content, bytes) else content
    return StreamingHttpResponse(chunks, kind, headers=headers)


def patch_response(subject: Image | Example, box: Box) -> HttpResponse:
    try:
        return cached(HttpResponse(examples.picture_of(subject, box).to_jpeg(90), "image/jpeg"))
    except TexsiteError as error:
        raise Http404 from error


def rendition_response(image: Image, rendition: str) -> FileResponse:
    if image.state != Image.State.READY:
        raise Http404
    return picture_response(image, rendition)


def picture_response(subject: Image | Example, rendition: str) -> FileResponse:
    try:
        return cached(
            FileResponse(
                RENDITIONS[rendition].open(subject.reading),
                content_type="image/jpeg",
            )
        )
    except (KeyError, TexsiteError) as error:
        raise Http404 from error


def cached[Response: HttpResponseBase](response: Response) -> Response:
    """For a picture whose URL changes whenever it does."""
    patch_cache_control(response, private=True, max_age=24 * 3600, immutable=True)
    return response
