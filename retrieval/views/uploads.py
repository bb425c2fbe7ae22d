from typing import IO, cast

from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.imaging.zips import ENCODINGS
from retrieval.models import Collection, Role
from retrieval.services.catalogue import ingest, refusals, uploads
from retrieval.services.catalogue.refusals import Refusal
from retrieval.services.files import downloads
from retrieval.views.base import Request, download, visible_collection, whole_number, whole_numbers


@require_POST
def batch(request: Request, pk: int) -> HttpResponse:
    collection = _open_to_add(request, pk)
    files, paths = request.FILES.getlist("files"), request.POST.getlist("paths")
    return _answer(ingest.add_posted(collection, request.user, files, paths, _encoding(request)))


@require_POST
def begin(request: Request, pk: int) -> HttpResponse:
    collection = _open_to_add(request, pk)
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
    return _answer(uploads.finish(upload, _encoding(request)))


def refused(request: Request, pk: int) -> HttpResponseBase:
    """The person's list as CSV. The page posts to it the files that it could not even send."""
    collection = _open_to_add(request, pk)
    if request.method == "POST":
        pairs = zip(request.POST.getlist("names"), request.POST.getlist("reasons"), strict=False)
        refusals.record(collection, request.user, (Refusal(n, why[:300]) for n, why in pairs))
        return JsonResponse({})
    rows = refusals.of(collection, request.user).order_by("name").values_list("name", "reason")
    return download(downloads.spreadsheet([("name", "reason"), *rows]), "not-added.csv")


@require_POST
def dismiss_refused(request: Request, pk: int) -> HttpResponse:
    """Those that the page knew of, and none that have come since."""
    collection, last = _open_to_add(request, pk), max(whole_numbers(request, "up_to"), default=0)
    refusals.of(collection, request.user).filter(pk__lte=last).delete()
    return redirect(collection)


def _open_to_add(request: Request, pk: int) -> Collection:
    return visible_collection(request, pk, Role.CONTRIBUTOR)


def _answer(receipt: ingest.Receipt) -> JsonResponse:
    unclear = {
        name: [(code, f"{ENCODINGS[code]}: {text}") for code, text in readings.items()]
        for name, readings in receipt.unclear_zips.items()
    }
    more = {"ids": receipt.added, "sidecars": receipt.sidecars, "unclearZips": unclear}
    return JsonResponse(receipt.summary() | more)


def _encoding(request: Request) -> str:
    return request.GET.get("zip_encoding", "")
