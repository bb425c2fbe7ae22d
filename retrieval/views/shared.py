"""A shared page as its visitors see it. Pictures are named by their place on it, never by id."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from retrieval import access
from retrieval.errors import TooManyTriesError
from retrieval.models import Image, Share
from retrieval.services.partitioning import partitions, preparations
from retrieval.services.sharing import shares
from retrieval.views import maps
from retrieval.views.base import (
    address_of,
    original_response,
    patch_response,
    picture_response,
    public_url,
    whole_number,
)

View = Callable[..., HttpResponseBase]
_UNLOCKED = "unlocked_shares"


def of_a_share(view: View) -> View:
    """Gives a view the share that its token names, once the visitor has been let in."""

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
        share = access.shares(request.user).filter(token=token).first()
        if share is None:
            response = _refusal(request, token)
        elif _is_locked(request, share):
            response = (
                _unlock(request, share) if view.__name__ == "page" else HttpResponse(status=403)
            )
        else:
            response = view(request, share, **arguments)
        # Nothing is kept, so that revoking works at once, and the token is in no Referer.
        response["Cache-Control"] = "private, no-store"
        response["Referrer-Policy"] = "strict-origin"
        response["X-Robots-Tag"] = "noindex"
        return response

    return login_not_required(guarded)


@of_a_share
def page(request: HttpRequest, share: Share) -> HttpResponse:
    comments = defaultdict(list)
    for comment in share.comments.select_related("author"):
        comments[comment.image_id].append(comment)
    has_access = access.has_access_to(request.user, share)
    context: dict[str, Any] = {
        "share": share,
        "url": public_url(request, share.get_absolute_url()),
        "has_access": has_access,
        "may_download": share.allows_originals or has_access,
        "examples": [example.file_name for example in shares.examples(share)],
        "hits": [(hit, comments[hit.image.pk]) for hit in shares.hits(share)],
        "comments": comments[None],
    }
    if share.partition:
        try:
            context["map"] = _map(share)
        except preparations.NotPreparedError:
            context["problem"] = shares.await_map(share.partition)
    is_settled = "map" in context or context.get("problem")
    if "HX-Request" in request.headers and is_settled:  # The page was waiting for that.
        return HttpResponseClientRefresh()
    return render(request, "shares/page.html", context)


@of_a_share
def example(request: HttpRequest, share: Share, number: int) -> HttpResponse:
    for one in shares.examples(share)[number : number + 1]:
        return patch_response(one, one.box)
    raise Http404


@of_a_share
def picture(request: HttpRequest, share: Share, place: int, rendition: str) -> HttpResponseBase:
    return picture_response(_image(share, place), rendition)


@of_a_share
def original(request: HttpRequest, share: Share, place: int) -> HttpResponseBase:
    if not share.allows_originals and not access.has_access_to(request.user, share):
        raise Http404
    return original_response(_image(share, place))


@of_a_share
def tile(request: HttpRequest, share: Share, **place: Any) -> HttpResponse:
    if share.partition is None:
        raise Http404
    return maps.tile(share.partition, **place)


@of_a_share
@require_POST
def comment(request: HttpRequest, share: Share) -> HttpResponse:
    if share.team is None or not request.user.is_authenticated:
        raise Http404
    place = whole_number(request, "place")
    made = shares.comment(share, request.user, request.POST.get("text", ""), place)
    return redirect(f"{share.get_absolute_url()}#comment-{made.pk}")


def _image(share: Share, place: int) -> Image:
    if share.partition and place == 1:
        return share.partition.image
    for hit in shares.hits(share, place - 1, 1):
        return hit.image
    raise Http404


def _map(share: Share) -> dict[str, Any]:
    assert share.partition
    result = partitions.result_of(share.partition)
    plan = partitions.plan_of(share.partition)
    facts = maps.geometry(result) | {
        "url": share.get_absolute_url(),
        "pins": {"select": plan["clicks"], "cluster": plan["corrections"]}.get(plan["mode"], []),
    }
    return {"facts": facts, "legend": partitions.legend_in_words(share.partition, result)}


def _refusal(request: HttpRequest, token: str) -> HttpResponseBase:
    for_a_team = Share.objects.filter(token=token, team__isnull=False)
    if not request.user.is_authenticated and for_a_team.exists():
        return redirect_to_login(request.path)
    return render(request, "shares/gone.html", status=404)


def _is_locked(request: HttpRequest, share: Share) -> bool:
    is_author = share.owner_id == request.user.pk
    return bool(share.password) and not is_author and share.token not in _unlocked(request)


def _unlocked(request: HttpRequest) -> list[str]:
    return request.session.get(_UNLOCKED, [])


def _unlock(request: HttpRequest, share: Share) -> HttpResponse:
    if request.method != "POST":
        return render(request, "shares/locked.html")
    problem, status = "That is not it.", 403
    try:
        if shares.unlocks(share, request.POST.get("password", ""), address_of(request)):
            request.session[_UNLOCKED] = [*_unlocked(request)[-99:], share.token]
            return redirect(share)
    except TooManyTriesError as error:
        problem, status = str(error), error.status
    return render(request, "shares/locked.html", {"problem": problem}, status=status)
