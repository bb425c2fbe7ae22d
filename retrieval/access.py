"""Who may see or change what. Fetching through these querysets is the permission check."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from django.utils import timezone

from retrieval.models import (
    Assessment,
    ClassSet,
    Collection,
    Comment,
    Evaluation,
    Export,
    Grant,
    Image,
    Partition,
    Role,
    Search,
    Share,
    Sheet,
    Subject,
    Survey,
    Team,
    Upload,
)

Visitor = User | AnonymousUser


def collections(user: Visitor, role: Role = Role.VIEWER) -> QuerySet[Collection]:
    """The collections in which a person has at least a role. Admins manage all."""
    if not user.is_active:
        return Collection.objects.none()
    if user.is_staff:
        return Collection.objects.all()
    grants = Grant.objects.filter(Q(user=user.pk) | Q(team__members=user.pk), role__gte=role)
    return Collection.objects.filter(pk__in=grants.values("collection"))


def role_in(user: User, collection: Collection) -> Role:
    """A person's highest role in a collection that they can see."""
    if user.is_staff:
        return Role.MANAGER
    grants = collection.grants.filter(Q(user=user) | Q(team__members=user))
    return Role(max(grants.values_list("role", flat=True), default=Role.VIEWER))


def may_create_collections(user: User) -> bool:
    return user.is_staff


def linkable_collections(user: User) -> QuerySet[Collection]:
    """A link opens the server's own files, so it is for admins alone."""
    return collections(user) if user.is_staff else Collection.objects.none()


def may_manage_people(user: User) -> bool:
    return user.is_superuser


def may_monitor(user: User) -> bool:
    """Whether a person sees the site's status, and may cancel or retry anyone's task."""
    return user.is_staff


def teams(user: User) -> QuerySet[Team]:
    """The teams that a person may share with."""
    return Team.objects.all() if user.is_staff else user.teams.all()


def images(user: Visitor, role: Role = Role.VIEWER) -> QuerySet[Image]:
    # As a subquery for each row, this never tempts the database to walk a whole collection.
    return Image.objects.filter(Exists(collections(user, role).filter(pk=OuterRef("collection"))))


def taggable_images(user: User) -> QuerySet[Image]:
    return images(user, Role.CONTRIBUTOR)


def editable_images(user: User) -> QuerySet[Image]:
    """The images that a person may change: a contributor's own, and all of a manager's."""
    return images(user, Role.CONTRIBUTOR).filter(uploader=user) | images(user, Role.MANAGER)


def deletable_images(user: User) -> QuerySet[Image]:
    """A linked image goes only with its file, since the next scan would bring it back."""
    return editable_images(user).filter(link=None)


def sheets(user: User) -> QuerySet[Sheet]:
    return Sheet.objects.filter(uploader=user, collection__in=collections(user, Role.CONTRIBUTOR))


def searches(user: User) -> QuerySet[Search]:
    """A person's own searches, while they can see every collection that was searched, and every
    stored image that was an example."""
    links = Search.collections.through.objects.filter(search=OuterRef("pk"))
    hidden = links.exclude(collection__in=collections(user))
    examples = Image.with_missing.filter(examples__search=OuterRef("pk"))
    hidden_examples = examples.exclude(collection__in=collections(user))
    # Through the related manager, each search has its `owner` without another query.
    return user.search_set.filter(~Exists(hidden), ~Exists(hidden_examples), is_deleted=False)


def uploads(user: User) -> QuerySet[Upload]:
    return Upload.objects.filter(uploader=user, collection__in=collections(user, Role.CONTRIBUTOR))


def partitions(user: User) -> QuerySet[Partition]:
    own = Partition.objects.filter(owner=user, frozen=False)
    return own.filter(image__collection__in=collections(user))


def class_sets(user: User) -> QuerySet[ClassSet]:
    return ClassSet.objects.filter(owner=user, collection__in=collections(user))


def surveys(user: User) -> QuerySet[Survey]:
    return Survey.objects.filter(owner=user, collection__in=collections(user))


def subject(user: User, pk: str) -> Subject:
    """The partition or survey with an id."""
    if (
        found := partitions(user).defer("basis").filter(pk=pk).first()
        or surveys(user).filter(pk=pk).first()
    ):
        return found
    raise Http404


def exports(user: User) -> QuerySet[Export]:
    return Export.objects.filter(_is_of_own_subject(user))


def assessments(user: User) -> QuerySet[Assessment]:
    return Assessment.objects.filter(_is_of_own_subject(user))


def _is_of_own_subject(user: User) -> Q:
    return Q(partition__in=partitions(user)) | Q(survey__in=surveys(user))


def evaluations(user: User) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(collection__in=collections(user))


def shares(visitor: Visitor) -> QuerySet[Share]:
    """The shared pages that a visitor can open, given the address.

    Someone without access to a page's collections sees it only while its author manages them all.
    """
    links = Share.collections.through.objects.filter(share=OuterRef("pk"))
    author = OuterRef(OuterRef("owner"))
    managed = Grant.objects.filter(
        Q(user=author) | Q(team__members=author),
        collection=OuterRef("collection"),
        role=Role.MANAGER,
    )
    author_manages = Q(owner__is_active=True) & (
        Q(owner__is_staff=True) | ~Exists(links.filter(~Exists(managed)))
    )
    unexpired = Share.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    live = unexpired.exclude(partition__image__state=Image.State.MISSING)
    if not visitor.is_authenticated:
        return live.filter(author_manages, team=None)
    invited = Q(owner=visitor.pk) | Q(team__in=Team.objects.filter(members=visitor.pk))
    has_access = ~Exists(links.exclude(collection__in=collections(visitor)))
    return live.filter(author_manages & Q(team=None) | invited & (author_manages | has_access))


def with_is_dead_link(rows: QuerySet[Share]) -> QuerySet[Share]:
    """A link also stops working when its author is suspended, or no longer manages all of it."""
    working = shares(AnonymousUser()).values("pk")
    return rows.annotate(is_dead_link=Q(team=None) & ~Q(pk__in=working))


def shared_with(user: User) -> QuerySet[Share]:
    return shares(user).filter(team__members=user).exclude(owner=user)


def revocable_shares(user: User) -> QuerySet[Share]:
    """A person's own shares, and other people's links into collections that they manage."""
    links = Share.collections.through.objects.filter(share=OuterRef("pk"))
    managed = Exists(links.filter(collection__in=collections(user, Role.MANAGER)))
    return Share.objects.filter(Q(owner=user) | Q(managed, team=None))


def may_know_address(user: User, share: Share) -> bool:
    """A manager of only some of a link's collections can revoke it, but not open it."""
    return share.owner_id == user.pk or share.team_id is not None or has_access_to(user, share)


def has_access_to(visitor: Visitor, share: Share) -> bool:
    """Whether a visitor could see a page's pictures without the share."""
    return not share.collections.exclude(pk__in=collections(visitor)).exists()


def own_comments(user: User) -> QuerySet[Comment]:
    """Those that a person may delete: their own, and all on their pages."""
    return Comment.objects.filter(Q(author=user) | Q(share__owner=user))
