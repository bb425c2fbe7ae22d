from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.models import Export, Task
from retrieval.services.partitioning import exports
from retrieval.views.base import Request, cleaned
from retrieval.views.report_forms import ExportForm


@require_POST
def start(request: Request, pk: str) -> HttpResponse:
    subject = access.subject(request.user, pk)
    export = exports.request(subject, **cleaned(ExportForm(request.POST)))
    return render(request, "exports/_status.html", {"export": export})


def status(request: Request, pk: str) -> HttpResponse:
    return render(request, "exports/_status.html", {"export": _own_export(request, pk)})


def download(request: Request, pk: str) -> HttpResponseBase:
    export = _own_export(request, pk)
    if export.state != Task.State.READY:
        return render(request, "exports/waiting.html", {"export": export})
    return FileResponse(exports.open_file(export), as_attachment=True, filename=export.name)


def _own_export(request: Request, pk: str) -> Export:
    return exports.renewed(get_object_or_404(access.exports(request.user), pk=pk))
