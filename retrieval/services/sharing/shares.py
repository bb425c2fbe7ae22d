"""Shared pages, and the comments on them."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import partial

from django.contrib.auth.hashers import check_password, make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from retrieval import access
from retrieval.errors import InvalidRequestError, NotAllowedError
from retrieval.models import (
    Collection,
    Comment,
    Example,
    Image,
    Partition,
    Role,
    Search,
    Share,
    Task,
    Team,
)
from retrieval.services.partitioning import partitions, preparations
from retrieval.services.people import secrets, throttling
from retrieval.services.search import results, searches


@dataclass(frozen=True)
class ShareOptions:
    title: str
    note: str = ""
    team: Team | None = None
    """Without one, anyone who has the link can open the page."""
    shown: int = 60
    allows_originals: bool = False
    password: str = ""
    days: int | None = None


def collections_of(subject: Search | Partition) -> QuerySet[Collection]:
    if isinstance(subject, Partition):
        return Collection.objects.filter(pk=subject.image.collection_id)
    sources = subject.examples.values("image__collection")
    return Collection.objects.filter(Q(pk__in=subject.collections.all()) | Q(pk__in=sources))


def may_show_outsiders(subject: Search | Partition) -> bool:
    managed = access.collections(subject.owner, Role.MANAGER)
    return not collections_of(subject).exclude(pk__in=managed).exists()


def share(subject: Search | Partition, options: ShareOptions) -> Share:
    if options.team is None and not may_show_outsiders(subject):
        raise NotAllowedError("Only a manager of every collection on a page can make a link to it.")
    if options.team and options.password:
        raise InvalidRequestError("A team signs in, so only a link takes a password.")
    if isinstance(subject, Partition):
        partitions.result_of(subject)  # refuses one that is not ready
    fields = asdict(options) | {"password": options.password and make_password(options.password)}
    del fields["days"]
    with transaction.atomic():
        made = Share.objects.create(
            token=secrets.new_token(),
            owner=subject.owner,
            search=subject if isinstance(subject, Search) else None,
            partition=_frozen(subject) if isinstance(subject, Partition) else None,
            expires_at=timezone.now() + timedelta(days=options.days) if options.days else None,
            **fields,
        )
        made.collections.set(collections_of(subject))
    return made


def revoke(share: Share) -> None:
    (share.partition or share).delete()


def await_map(partition: Partition) -> str:
    """Start a cancelled preparation again. Returns the reason if it has failed."""
    if partition.preparation.state == Task.State.CANCELLED:
        preparations.retry(partitions.alone(partition))
    return partition.preparation.error


def unlocks(share: Share, password: str, address: str) -> bool:
    return throttling.check_password(
        share.token, address, partial(check_password, password, share.password)
    )


def hits(share: Share, start: int = 0, count: int = searches.MAX_RESULTS) -> list[results.Hit]:
    if share.search is None or not 0 <= start < share.shown:
        return []
    return results.hits_among(_images(share), share.search, start, min(count, share.shown - start))


def place_of(share: Share, rank: int) -> int:
    places = results.places_left(_images(share), share.search, share.shown) if share.search else []
    if rank > len(places):
        raise InvalidRequestError("That result is not on the page.")
    return places[rank - 1]


def examples(share: Share) -> list[Example]:
    """What was searched with, less the stored images that have been deleted since."""
    found = Example.objects.filter(search__shares=share).select_related("original", "image")
    return [example for example in found if not example.is_gone]


def comment(share: Share, author: User, text: str, place: int | None = None) -> Comment:
    """Remark on the page, or on the result at some place."""
    if share.team is None:
        raise InvalidRequestError("Only a page that is shared with a team takes comments.")
    if not 0 < len(text.strip()) <= 5000 or "\0" in text:
        raise InvalidRequestError("Write a comment of up to 5,000 characters.")
    about = [hit.image for hit in hits(share, place - 1, 1)] if place else [None]
    if not about:
        raise InvalidRequestError("That result is not on the page.")
    return share.comments.create(author=author, image=about[0], text=text.strip())


def _images(share: Share) -> QuerySet[Image]:
    return Image.objects.filter(Exists(share.collections.filter(pk=OuterRef("collection"))))


def _frozen(partition: Partition) -> Partition:
    kept = ("owner", "image", "preparation", "legend")
    copied = {name: getattr(partition, name) for name in kept}
    plan, basis = partitions.plan_of(partition), partitions.basis_of(partition)
    return Partition.objects.create(frozen=True, plan=plan, basis=basis, **copied)
