from typing import IO, cast

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.models import Role
from retrieval.services.catalogue import ingest, uploads
from retrieval.views.base import Request, whole_number


@require_POST
def batch(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user, Role.CONTRIBUTOR), pk=pk)
    files, paths = request.FILES.getlist("files"), request.POST.getlist("paths")
    return JsonResponse(ingest.add_posted(collection, request.user, files, paths).summary())


@require_POST
def begin(request: Request, pk: int) -> HttpResponse:
    collection = get_object_or_404(access.collections(request.user, Role.CONTRIBUTOR), pk=pk)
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
