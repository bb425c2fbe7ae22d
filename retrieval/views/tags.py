from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from retrieval.models import Role
from retrieval.services.catalogue import tags
from retrieval.views.base import Request, paged, visible_collection


def overview(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk, Role.CONTRIBUTOR)
    if request.method == "POST":
        old, new = request.POST.get("old", ""), tags.normal(request.POST.get("new", ""))
        count = tags.rename(collection, old, new)
        messages.success(request, f"“{old}” is now “{new}” on {count:,} image{pluralize(count)}.")
        return redirect(request.get_full_path())
    context = {"collection": collection, "page": paged(request, tags.counts(collection))}
    return render(request, "collections/tags.html", context)
