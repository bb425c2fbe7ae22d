from itertools import chain
from typing import IO, cast

from django.core.exceptions import BadRequest
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.imaging.files import Entry, unpack
from retrieval.services import intake, uploads
from retrieval.views.base import Request, whole_number


@require_POST
def batch(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    files = request.FILES.getlist("files")
    # Django strips the folders from a file's own name.
    paths = request.POST.getlist("paths") or [str(file.name) for file in files]
    if len(paths) != len(files):
        raise BadRequest("Each file needs one path")
    entries = (unpack(Entry(path, file.open)) for path, file in zip(paths, files, strict=True))
    receipt = intake.add_files(collection, chain.from_iterable(entries), request.user)
    return JsonResponse(receipt.summary())


@require_POST
def begin(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user), pk=pk)
    path, fingerprint = request.POST.get("path", ""), request.POST.get("fingerprint", "")
    upload = uploads.begin(
        request.user, collection, path, whole_number(request, "size"), fingerprint
    )
    url = reverse("upload-chunk", args=[upload.pk])
    return JsonResponse({"url": url, "received": uploads.received(upload)})


@require_POST
def chunk(request: Request, pk: str) -> HttpResponse:
    """The body is the bytes at `offset`. Once all have come, an empty one asks for the receipt."""
    upload = get_object_or_404(access.uploads(request.user), pk=pk)
    if length := int(request.headers.get("Content-Length") or 0):
        uploads.append(upload, whole_number(request, "offset"), length, cast(IO[bytes], request))
        return JsonResponse({"received": uploads.received(upload)})
    return JsonResponse(uploads.finish(upload).summary())
