"""Making, listing and revoking shared pages."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.models import Partition, Search
from retrieval.services.sharing import shares
from retrieval.views.base import Request
from retrieval.views.partitions import own_partition
from retrieval.views.people_forms import ShareForm
from retrieval.views.searches import own_search


def overview(request: Request) -> HttpResponse:
    lists = {
        "received": access.shared_with(request.user),
        "made": access.revocable_shares(request.user),
    }
    context = {
        name: Paginator(
            access.with_is_dead_link(rows)
            .select_related("owner", "team")
            .annotate(remarks=Count("comments"))
            .order_by("-pk"),
            100,
        ).get_page(request.GET.get(name))
        for name, rows in lists.items()
    }
    closed = {one for one in context["made"] if not access.may_know_address(request.user, one)}
    return render(request, "shares/overview.html", {**context, "closed": closed})


def of_search(request: Request, pk: str) -> HttpResponse:
    search = own_search(request, pk)
    return _share(request, search, search.name or f"Similar to {search.query.file_name}")


def of_partition(request: Request, pk: str) -> HttpResponse:
    partition = own_partition(request, pk)
    return _share(request, partition, f"Partition of {partition.image.name}")


@require_POST
def revoke(request: Request, pk: int) -> HttpResponse:
    shares.revoke(get_object_or_404(access.revocable_shares(request.user), pk=pk))
    return redirect("shares")


@require_POST
def delete_comment(request: Request, pk: int) -> HttpResponse:
    comment = get_object_or_404(access.own_comments(request.user), pk=pk)
    comment.delete()
    return redirect(comment.share)


def _share(request: Request, subject: Search | Partition, title: str) -> HttpResponse:
    teams, may_link = access.teams(request.user), shares.may_show_outsiders(subject)
    form = ShareForm(request.POST or None, title, teams, may_link)
    if isinstance(subject, Partition):
        del form.fields["shown"]
    if form.is_valid():
        return redirect(shares.share(subject, form.options()))
    context = {"form": form, "subject": subject, "may_link": may_link, "teams": teams}
    return render(request, "shares/new.html", context)
