"""The link that creates a site's first admin. It stops working once an admin exists."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction

from retrieval.errors import InvalidRequestError

LINK_LIFE = timedelta(days=1)
_SALT = "texsite.first-admin"


def needs_admin() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def first_admin_token() -> str:
    return signing.TimestampSigner(salt=_SALT, sep="~").sign("admin")


def accepts(token: str) -> bool:
    try:
        signing.TimestampSigner(salt=_SALT, sep="~").unsign(token, max_age=LINK_LIFE)
    except signing.BadSignature:
        return False
    return needs_admin()


@transaction.atomic
def create_first_admin(token: str, user: User) -> User:
    if not accepts(token):
        raise InvalidRequestError("This link has been used. Sign in instead.")
    user.is_staff = user.is_superuser = True
    user.save()
    return user
