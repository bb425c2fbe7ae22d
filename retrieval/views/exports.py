from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.models import Export, Task
from retrieval.services.partitioning import exports
from retrieval.views.base import Request
from retrieval.views.forms import ExportForm
from retrieval.views.partitions import own_partition
from retrieval.views.surveys import own_survey


@require_POST
def of_partition(request: Request, pk: str) -> HttpResponse:
    partition, strokes_only = own_partition(request, pk), "strokes_only" in request.POST
    export = exports.of_partition(partition, *_options(request), strokes_only=strokes_only)
    return _status(request, export)


@require_POST
def of_survey(request: Request, pk: str) -> HttpResponse:
    return _status(request, exports.of_survey(own_survey(request, pk), *_options(request)))


def status(request: Request, pk: str) -> HttpResponse:
    return _status(request, get_object_or_404(access.exports(request.user), pk=pk))


def download(request: Request, pk: str) -> FileResponse:
    export = get_object_or_404(access.exports(request.user), pk=pk, state=Task.State.READY)
    return FileResponse(exports.open_file(export), as_attachment=True, filename=export.name)


def _options(request: Request) -> tuple[str, int]:
    form = ExportForm(request.POST)
    if not form.is_valid():
        raise InvalidRequestError("Choose a format, and a smallest patch of 1 pixel or more.")
    return form.cleaned_data["format"], form.cleaned_data["min_patch"]


def _status(request: Request, export: Export) -> HttpResponse:
    return render(request, "partitions/_export_status.html", {"export": export})
