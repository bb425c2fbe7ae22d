"""An admin's page of people, invitations and teams."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from retrieval import access
from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import Invitation, Team, Token
from retrieval.services import edits
from retrieval.services.people import accounts
from retrieval.views.base import Request, cleaned, public_url, qr_code
from retrieval.views.people_forms import InvitationForm, TeamForm

View = Callable[..., HttpResponse]


def for_admins(view: View) -> View:
    @wraps(view)
    def guarded(request: Request, **arguments: Any) -> HttpResponse:
        if not access.may_manage_people(request.user):
            raise PermissionDenied
        return view(request, **arguments)

    return never_cache(guarded)


@for_admins
def overview(request: Request, draft: TeamForm | None = None) -> HttpResponse:
    """`draft` is a team's form that was refused. It is shown in place of the stored team."""
    teams = [*Team.objects.prefetch_related("members"), Team()]
    context = {
        "people": User.objects.prefetch_related("teams", "tokens").order_by(
            "-is_active", "username"
        ),
        "invitations": accounts.open_invitations().prefetch_related("teams"),
        "invitation_form": InvitationForm(),
        "teams": [draft if draft and draft.team.pk == one.pk else TeamForm(one) for one in teams],
    }
    return render(request, "people/overview.html", context)


@for_admins
@require_POST
def invite(request: Request) -> HttpResponse:
    data = cleaned(InvitationForm(request.POST))
    path = reverse("join", args=[accounts.invite(data["label"], data["teams"])])
    about = f"It creates one account, within {accounts.INVITATION_LIFE.days} days."
    return _link(request, f"Invitation for {data['label']}", about, path)


@for_admins
@require_POST
def withdraw(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(Invitation, pk=pk).delete()
    return redirect("people")


@for_admins
@require_POST
def reset_link(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    parts = [urlsafe_base64_encode(str(pk).encode()), default_token_generator.make_token(user)]
    about = "It sets a new password once, within 3 days. Their tokens and sessions then end."
    return _link(request, f"Reset link for {user}", about, reverse("reset", args=parts))


@for_admins
@require_POST
def set_standing(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    edits.check(f"{user}'s account", request.POST.get("seen"), accounts.standing_of(user))
    accounts.set_standing(request.user, user, request.POST.get("standing", ""))
    messages.success(request, f"{user}'s account has been changed.")
    return redirect("people")


@for_admins
@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk)
    messages.success(request, f"{token.user}'s token “{token}” has been revoked.")
    token.delete()
    return redirect("people")


@for_admins
@require_POST
def save_team(request: Request, pk: int | None = None) -> HttpResponse:
    try:
        with transaction.atomic():
            team = get_object_or_404(Team.objects.select_for_update(), pk=pk) if pk else Team()
            cleaned(form := TeamForm(team, request.POST))
            accounts.save_team(team, **form.changes())
    except (ConflictError, InvalidRequestError) as error:
        messages.error(request, str(error))
        return overview(request, draft=TeamForm(team, form.rebased()))
    messages.success(request, f"“{team}” has been saved.")
    return redirect("people")


@for_admins
@require_POST
def delete_team(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(Team, pk=pk).delete()
    return redirect("people")


def _link(request: Request, title: str, about: str, path: str) -> HttpResponse:
    url = public_url(request, path)
    context = {"title": title, "about": about, "secret": url, "code": qr_code(url)}
    return render(request, "people/secret.html", context | {"back": reverse("people")})
