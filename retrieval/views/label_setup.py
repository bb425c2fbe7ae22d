from itertools import islice

from django.http import HttpResponse
from django.shortcuts import redirect, render

from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import Labeller, Role
from retrieval.services.catalogue import folders
from retrieval.services.sorting import labellers, schemes
from retrieval.views.base import Request, visible_collection

MAX_LISTED_FOLDERS = 1000


def setup(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk, Role.CONTRIBUTOR)
    saved = Labeller.objects.filter(collection=collection).first()
    offered = schemes.offered(collection)
    scheme = schemes.of(saved) if saved else schemes.likeliest(collection)
    if "by" in request.GET:
        scheme = schemes.named(collection, request.GET["by"])
    counts, problem = scheme.counts(), ""
    folder, automatic = (saved.folder, saved.automatic) if saved else ("", False)
    is_saved = saved and schemes.of(saved) == scheme
    ticked = saved.classes if saved and is_saved else counts.keys() - scheme.holding(folder, counts)
    if request.method == "POST":
        ticked = [name for name in request.POST.getlist("classes") if name in counts]
        folder, automatic = request.POST.get("folder", ""), "automatic" in request.POST
        try:
            seen = request.POST.get("seen")
            return redirect(labellers.configure(scheme, ticked, folder, automatic, seen))
        except (ConflictError, InvalidRequestError) as error:
            problem = str(error)
    top = folders.tree(collection.images.all())
    listed = {one.path: one.count for one in islice(top.walk(), 1, MAX_LISTED_FOLDERS)}
    context = {
        "collection": collection,
        "labeller": saved,
        "seen": labellers.settings_of(saved),
        "schemes": offered if scheme in offered else [scheme, *offered],
        "scheme": scheme,
        "counts": list(counts.items())[: labellers.MAX_CLASSES],
        "ticked": set(ticked),
        "folders": sorted((({folder: 0} if folder else {}) | listed).items()),
        "folder": folder,
        "automatic": automatic,
        "problem": problem,
    }
    return render(request, "labels/setup.html", context)
