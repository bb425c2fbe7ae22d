"""Ending what an account had, when someone else resets its password or suspends it.

That can happen on People, in Django's admin and with `changepassword`, so it hangs on the save.
"""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone

from retrieval.services.people import throttling


def change_own_password(user: User, password: str) -> None:
    """Whoever knows the old password keeps their tokens. Django ends their other sessions."""
    user.password = make_password(password)
    user.save(update_fields=["password"])


@receiver(pre_save, sender=User)
def end_tokens_and_sessions(instance: User, **_: Any) -> None:
    stored = User.objects.filter(pk=instance.pk).first() if instance.pk else None
    # `set_password` leaves this behind. Rehashing at sign-in, which is no new password, does not.
    is_reset = getattr(instance, "_password", None) is not None
    if stored and (is_reset or stored.is_active != instance.is_active):
        stored.tokens.all().delete()
        live = Session.objects.filter(expire_date__gt=timezone.now())
        own = [one.pk for one in live if one.get_decoded().get(SESSION_KEY) == str(stored.pk)]
        Session.objects.filter(pk__in=own).delete()
        instance.last_login = timezone.now()  # Reset links are signed with it, so they end too.
        User.objects.filter(pk=stored.pk).update(last_login=instance.last_login)
        throttling.unlock(throttling.account(stored.username))
