"""Unguessable tokens, and slowing down those who guess at passwords."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from retrieval.errors import TooManyTriesError
from retrieval.models import Guess

MEMORY = timedelta(minutes=15)
MOST_GUESSES = 5
"""At one password from one address. Ten times as many may come from an address in all, and twenty
times as many at a password, so that one person's mistakes lock no one else out."""


def new_token() -> str:
    return secrets.token_urlsafe(24)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def guess(target: str, address: str, is_right: Callable[[], bool]) -> bool:
    """Check a password, unless too many wrong ones have been tried."""
    recent = Guess.objects.filter(made_at__gt=timezone.now() - MEMORY)
    at_target, from_address = recent.filter(target=digest(target)), recent.filter(address=address)
    # It is counted first, so that guesses which arrive together see each other.
    this = Guess.objects.create(target=digest(target), address=address)
    limits = ((at_target & from_address, 1), (from_address, 10), (at_target, 20))
    if any(guesses.count() > times * MOST_GUESSES for guesses, times in limits):
        this.delete()
        raise TooManyTriesError("There have been too many wrong tries. Wait 15 minutes.")
    if right := is_right():
        (at_target & from_address).delete()
    return right


def forget_old_guesses() -> None:
    Guess.objects.filter(made_at__lt=timezone.now() - MEMORY).delete()
