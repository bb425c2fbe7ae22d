from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet
from retrieval.partition import set_files
from retrieval.services.partitioning import class_sets
from retrieval.views.base import Request, download, visible_collection
from retrieval.views.partitions import own_partition


@require_POST
def save(request: Request, pk: str) -> HttpResponse:
    class_set = class_sets.save(own_partition(request, pk), request.POST.get("name", ""))
    messages.success(request, f"The examples are saved in “{class_set}”.")
    return redirect("maps", class_set.collection_id)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    class_set = own_set(request, pk)
    class_set.delete()
    return redirect("maps", class_set.collection_id)


def export(request: Request, pk: int) -> StreamingHttpResponse:
    return file_response(own_set(request, pk))


@require_POST
def import_file(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    if not (upload := request.FILES.get("file")):
        raise InvalidRequestError("Choose a file.")
    class_set = class_sets.add_file(request.user, collection, upload.open())
    messages.success(request, f"The set is here as “{class_set}”.")
    return redirect("maps", collection.pk)


def file_response(class_set: ClassSet) -> StreamingHttpResponse:
    name = class_set.name.replace("/", "-") + set_files.ENDING
    return download(class_sets.as_file(class_set).encode(), name)


def own_set(request: Request, pk: int) -> ClassSet:
    return get_object_or_404(access.class_sets(request.user), pk=pk)
