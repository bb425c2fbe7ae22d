"""Who may see or change what. Fetching through these querysets is the permission check."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from retrieval.models import (
    ClassSet,
    Collection,
    Evaluation,
    Export,
    Image,
    Partition,
    Search,
    Survey,
    Upload,
)


def collections(user: User) -> QuerySet[Collection]:
    """The collections that a person may browse, search and add to."""
    return Collection.objects.all() if user.is_active else Collection.objects.none()


def images(user: User) -> QuerySet[Image]:
    return Image.objects.filter(collection__in=collections(user))


def taggable_images(user: User) -> QuerySet[Image]:
    return images(user)


def editable_images(user: User) -> QuerySet[Image]:
    """The images that a person may delete or retry: their own uploads or, for staff, all."""
    return images(user) if user.is_staff else images(user).filter(uploader=user)


def searches(user: User) -> QuerySet[Search]:
    """A person's own searches, while they can see every collection in them."""
    links = Search.collections.through.objects.filter(search=OuterRef("pk"))
    hidden = links.exclude(collection__in=collections(user))
    return Search.objects.filter(Exists(links), ~Exists(hidden), owner=user)


def uploads(user: User) -> QuerySet[Upload]:
    return Upload.objects.filter(uploader=user, collection__in=collections(user))


def partitions(user: User) -> QuerySet[Partition]:
    return Partition.objects.filter(owner=user, image__collection__in=collections(user))


def class_sets(user: User) -> QuerySet[ClassSet]:
    return ClassSet.objects.filter(owner=user, collection__in=collections(user))


def surveys(user: User) -> QuerySet[Survey]:
    return Survey.objects.filter(owner=user, collection__in=collections(user))


def exports(user: User) -> QuerySet[Export]:
    return Export.objects.filter(Q(partition__in=partitions(user)) | Q(survey__in=surveys(user)))


def evaluations(user: User) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(collection__in=collections(user))


def managed_collections(user: User) -> QuerySet[Collection]:
    """The collections whose settings a person may change."""
    return collections(user) if user.is_staff else Collection.objects.none()


def may_create_collections(user: User) -> bool:
    return user.is_staff
