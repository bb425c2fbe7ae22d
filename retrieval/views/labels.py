"""Setting up a collection's labelling, reviewing its suggestions, and checking it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.imaging.files import MAX_BYTES
from retrieval.models import Image, LabelCheck, Labeller, Role
from retrieval.services import edits
from retrieval.services.background import tasks
from retrieval.services.files import downloads
from retrieval.services.sorting import checks, labellers, reviews, schemes
from retrieval.services.sorting.members import Members
from retrieval.services.sorting.reviews import Decision, Review
from retrieval.views.base import Request, came_from, download, paged, visible_collection

MAX_MATRIX_CLASSES = 30


class Card(NamedTuple):
    image: Image
    row: reviews.Row | checks.Verdict
    nearest: list[tuple[Image, str]]
    """Examples, with their labels."""


def review(request: Request, pk: int) -> HttpResponse:
    collection = visible_collection(request, pk)
    may_label = access.role_in(request.user, collection) >= Role.CONTRIBUTOR
    if not (labeller := Labeller.objects.filter(collection=collection).first()):
        if may_label:
            return redirect("label-setup", pk)
        return render(request, "labels/none.html", {"collection": collection})
    found, status = Review.of(labeller), request.GET.get("status", "")
    label = request.GET.get("label", "")
    page = paged(request, found.shown(status, label))
    counts = {key: len(found.shown(key, label)) for key in ("", *reviews.STATUSES)}
    context = _frame(request, labeller) | {
        "page": page,
        **_cards(found.members, page.rows),
        "status": status,
        "statuses": [(key, name, counts[key]) for key, name in reviews.STATUSES.items()],
        "undecided": counts[""],
        "sure_count": counts["sure"],
        "tallies": found.tallies(),
        "inbox": labeller.folder or schemes.INBOX,
        "max_bytes": MAX_BYTES,
    }
    return render(request, "labels/review.html", context)


def status(request: Request, pk: int) -> HttpResponse:
    labeller = _labeller(request, pk)
    if not labeller.is_waiting and labeller.revision != labeller.collection.revision:
        labellers.catch_up(labeller, Members.of(labeller))
    context = {"labeller": labeller, "seen": request.GET.get("seen")}
    return render(request, "labels/_status.html", context)


@require_POST
def decide(request: Request, pk: int) -> HttpResponse:
    """The body is a list of `Decision`s, each as a list."""
    labeller = _labeller(request, pk, Role.CONTRIBUTOR)
    edits.check("What the classes are", request.GET.get("by"), schemes.of(labeller).key)
    try:
        decisions = msgspec.json.decode(request.body, type=list[Decision])
    except msgspec.DecodeError as error:
        raise BadRequest(str(error)) from error
    return JsonResponse(reviews.decide(labeller, decisions))


@require_POST
def accept_sure(request: Request, pk: int) -> HttpResponse:
    labeller = _labeller(request, pk, Role.CONTRIBUTOR)
    count = reviews.accept_sure(labeller, request.POST.get("seen"), request.GET.get("label", ""))
    messages.success(request, f"{count:,} suggestion{pluralize(count, ' was,s were')} accepted.")
    return redirect(came_from(request) or labeller)


@require_POST
def retry(request: Request, pk: int) -> HttpResponse:
    labeller = _labeller(request, pk)
    tasks.retry(Labeller.objects.filter(pk=labeller.pk))
    tasks.retry(LabelCheck.objects.filter(labeller=labeller))
    return redirect(came_from(request) or labeller)


def check(request: Request, pk: int) -> HttpResponse:
    labeller = _labeller(request, pk)
    if request.htmx:
        trial = LabelCheck.objects.defer("verdicts").filter(labeller=labeller).first()
        if trial and trial.is_waiting:
            return render(request, "labels/_checking.html", {"trial": trial, "labeller": labeller})
        return HttpResponseClientRefresh()
    members = Members.of(labeller)
    trial = checks.up_to_date(labeller, members)
    context = _frame(request, labeller) | {"trial": trial}
    if trial.state == LabelCheck.State.READY:
        outcome = checks.Outcome.of(trial)
        page = paged(request, outcome.suspects)
        context |= {
            "outcome": outcome,
            "page": page,
            **_cards(members, page.rows),
            "matrix": _matrix(outcome),
        }
    return render(request, "labels/check.html", context)


def labels_csv(request: Request, pk: int) -> HttpResponseBase:
    rows = Review.of(_labeller(request, pk)).labels_table()
    return download(downloads.spreadsheet(rows), "labels.csv")


def counts_csv(request: Request, pk: int) -> HttpResponseBase:
    rows = Review.of(_labeller(request, pk)).counts_table()
    return download(downloads.spreadsheet(rows), "counts.csv")


def _labeller(request: Request, pk: int, role: Role = Role.VIEWER) -> Labeller:
    return get_object_or_404(Labeller, collection=visible_collection(request, pk, role))


def _frame(request: Request, labeller: Labeller) -> dict[str, Any]:
    return {
        "labeller": labeller,
        "collection": labeller.collection,
        "scheme": schemes.of(labeller),
        "may_label": access.role_in(request.user, labeller.collection) >= Role.CONTRIBUTOR,
    }


def _cards(members: Members, rows: Sequence[reviews.Row | checks.Verdict]) -> dict[str, Any]:
    ids = {pk for row in rows for pk in (row.image, *row.nearest)}
    images = Image.objects.select_related("original").in_bulk(ids)
    examples = {pk: (image, members.label_of(pk)) for pk, image in images.items()}
    cards = [
        Card(images[row.image], row, [examples[pk] for pk in row.nearest if pk in images])
        for row in rows
        if row.image in images
    ]
    return {"cards": cards, "among": "-".join(str(row.image) for row in rows)}


def _matrix(outcome: checks.Outcome) -> dict[str, Any]:
    """Of many classes, those that are confused most."""
    confusion, wrong = outcome.confusion, outcome.mistakes
    worst = set(sorted(confusion, key=lambda name: -wrong[name])[:MAX_MATRIX_CLASSES])
    names = [name for name in confusion if name in worst]
    rows = [
        (name, [confusion[name][other] for other in names], confusion[name].total())
        for name in names
    ]
    return {"names": names, "rows": rows, "classes": len(confusion)}
