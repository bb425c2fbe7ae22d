"""Slowing down those who guess at passwords."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from retrieval.errors import TooManyTriesError
from retrieval.models import PasswordAttempt
from retrieval.services.people.secrets import digest

WINDOW = timedelta(minutes=15)
# The wider limits are higher, so that one person's mistakes lock no one else out.
MAX_PER_TARGET_AND_ADDRESS, MAX_PER_ADDRESS, MAX_PER_TARGET = 5, 50, 100
MAX_FROM_BUSY_ADDRESS = 2
"""For each target, past `MAX_PER_ADDRESS`. A whole office may share the address of its proxy."""


def account(username: str) -> str:
    """The target of an account, however its name is typed."""
    return username.casefold()


def check_password(target: str, address: str, is_right: Callable[[], bool]) -> bool:
    """Check the password of an account or a page, unless too many wrong ones have been tried."""
    recent = PasswordAttempt.objects.filter(made_at__gt=timezone.now() - WINDOW)
    at_target, from_address = recent.filter(target=digest(target)), recent.filter(address=address)
    # It is counted first, so that attempts which arrive together see each other.
    attempt = PasswordAttempt.objects.create(target=digest(target), address=address)
    is_busy = from_address.count() > MAX_PER_ADDRESS
    allowed = MAX_FROM_BUSY_ADDRESS if is_busy else MAX_PER_TARGET_AND_ADDRESS
    if (at_target & from_address).count() > allowed or at_target.count() > MAX_PER_TARGET:
        attempt.delete()
        raise TooManyTriesError("There have been too many wrong tries. Wait 15 minutes.")
    if right := is_right():
        (at_target & from_address).delete()
    return right


def unlock(target: str) -> None:
    PasswordAttempt.objects.filter(target=digest(target)).delete()


def remove_old_attempts() -> None:
    PasswordAttempt.objects.filter(made_at__lt=timezone.now() - WINDOW).delete()
