"""Invitations, API tokens, and who has which role."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.models import Collection, Grant, Invitation, Role, Team, Token
from retrieval.services.people import secrets

INVITATION_LIFE = timedelta(days=7)
_TOKEN_PREFIX = "texsite_"


def invite(label: str, teams: Iterable[Team]) -> str:
    """The token of a new invitation. It cannot be shown again."""
    token, expires_at = secrets.new_token(), timezone.now() + INVITATION_LIFE
    invitation = Invitation.objects.create(
        digest=secrets.digest(token), label=label, expires_at=expires_at
    )
    invitation.teams.set(teams)
    return token


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def invitation(token: str) -> QuerySet[Invitation]:
    return open_invitations().filter(digest=secrets.digest(token))


@transaction.atomic
def join(token: str, user: User) -> User:
    used = invitation(token).select_for_update().first()
    if used is None:
        raise InvalidRequestError("This invitation has been used. Ask for another.")
    user.save()
    user.teams.set(used.teams.all())
    used.delete()
    return user


def named(username: str) -> User | None:
    """In any letter case, as a phone's keyboard types it, unless that is ambiguous."""
    if exact := User.objects.filter(username=username).first():
        return exact
    alike = [u for u in User.objects.all() if u.username.casefold() == username.casefold()]
    return alike[0] if len(alike) == 1 else None


def standing_of(user: User) -> str:
    if not user.is_active:
        return "suspended"
    return "admin" if user.is_staff else "member"


def set_standing(admin: User, user: User, standing: str) -> None:
    """Make someone an "admin" or a "member", or "suspended"."""
    if user == admin:
        raise InvalidRequestError("Ask another admin to change your own account.")
    if standing not in ("admin", "member", "suspended"):
        raise InvalidRequestError("Choose admin, member or suspended.")
    user.is_staff = user.is_superuser = standing == "admin"
    user.is_active = standing != "suspended"
    user.save(update_fields=["is_staff", "is_superuser", "is_active"])


def save_team(team: Team, name: str | None = None, members: Iterable[int] | None = None) -> None:
    """A new or a changed one. `members` are people's ids."""
    if Team.objects.filter(name=name).exclude(pk=team.pk).exists():
        raise InvalidRequestError(f"There is already a team “{name}”.")
    team.name = name or team.name
    team.save()
    if members is not None:
        team.members.set(members)


def grant(collection: Collection, holder: User | Team, role: Role) -> Grant:
    whom: dict[str, Any] = {"team" if isinstance(holder, Team) else "user": holder}
    return collection.grants.update_or_create(**whom, defaults={"role": role})[0]


def issue_token(user: User, name: str) -> str:
    """A new API token. It cannot be shown again."""
    token = _TOKEN_PREFIX + secrets.new_token()
    user.tokens.create(name=name, digest=secrets.digest(token))
    return token


def user_of_token(token: str) -> User | None:
    known = Token.objects.filter(digest=secrets.digest(token), user__is_active=True)
    found = known.select_related("user").first()
    if found and found.used_on != timezone.localdate():
        known.update(used_on=timezone.localdate())
    return found.user if found else None
