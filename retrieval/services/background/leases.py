"""Claiming rows of work. A lease is renewed while its holder lives, and runs out when it dies."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from retrieval.models import Leased

TERM = timedelta(seconds=settings.LEASE_SECONDS)
logger = logging.getLogger(__name__)


def unclaimed[Row: Leased](rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


def claimed[Row: Leased](rows: QuerySet[Row]) -> QuerySet[Row]:
    # SQLite uses the index of leases only for a range, here that of every UUID.
    any_lease = uuid.UUID(int=0), uuid.UUID(int=2**128 - 1)
    return rows.filter(lease__range=any_lease, leased_until__gte=timezone.now())


@contextmanager
def claim[Row: Leased](rows: QuerySet[Row], count: int) -> Iterator[QuerySet[Row]]:
    """Hold up to `count` of the rows. The queryset given out holds those that are still ours.

    Claiming counts an attempt and releasing clears the count, so only crashes add up.
    """
    table, token = rows.model._default_manager, uuid.uuid4()
    with transaction.atomic():
        free = unclaimed(rows).select_for_update(skip_locked=True, of=["self"])
        ids = list(free.values_list("pk", flat=True)[:count])
        table.filter(pk__in=ids).update(
            lease=token, leased_until=timezone.now() + TERM, attempts=F("attempts") + 1
        )
    held = table.filter(pk__in=ids, lease=token)
    done = threading.Event()
    threading.Thread(target=_renew, args=(held.all(), done), daemon=True).start()
    try:
        yield held.all()
    finally:
        done.set()
        held.update(lease=None, leased_until=None, attempts=0)


def _renew[Row: Leased](held: QuerySet[Row], done: threading.Event) -> None:
    while not done.wait(TERM.total_seconds() / 4):
        try:
            held.update(leased_until=timezone.now() + TERM)
        except DatabaseError as error:
            logger.warning("A lease could not be renewed: %s", error)
        finally:
            connection.close()
