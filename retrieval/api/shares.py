"""Shared pages and their comments."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Serializer, View, lists
from retrieval.api.serializers import box_field
from retrieval.errors import InvalidRequestError
from retrieval.models import Comment, Share
from retrieval.services.search import searches
from retrieval.services.sharing import shares
from retrieval.views.base import public_url


class NewShareSerializer(Serializer):
    search = serializers.UUIDField(required=False, help_text="What to share, or else")
    partition = serializers.UUIDField(required=False)
    team = IdField(required=False, help_text="Without one, anyone who has the link can open it.")
    title = serializers.CharField(max_length=200)
    note = serializers.CharField(max_length=5000, required=False, allow_blank=True)
    shown = serializers.IntegerField(min_value=1, max_value=searches.MAX_RESULTS, required=False)
    allows_originals = serializers.BooleanField(required=False)
    password = serializers.CharField(max_length=200, required=False, trim_whitespace=False)
    days = serializers.IntegerField(min_value=1, max_value=3650, required=False)


class ShareSerializer(serializers.ModelSerializer[Share]):
    url = serializers.SerializerMethodField()
    owner = serializers.CharField()
    has_password = serializers.SerializerMethodField()
    is_dead_link = serializers.BooleanField(
        default=False, help_text="It has expired, or its author no longer manages all of it."
    )

    class Meta:
        model = Share
        fields = (
            *("id", "url", "owner", "team", "title", "shown", "allows_originals"),
            *("has_password", "is_dead_link", "expires_at", "created_at"),
        )

    def get_url(self, share: Share) -> str | None:
        request = self.context["request"]
        is_known = access.may_know_address(request.user, share)
        return public_url(request, share.get_absolute_url()) if is_known else None

    def get_has_password(self, share: Share) -> bool:
        return bool(share.password)


class SharedHitSerializer(Serializer):
    rank = serializers.IntegerField()
    score = serializers.FloatField()
    box = box_field()
    name = serializers.CharField(source="image.name")


class NewCommentSerializer(Serializer):
    text = serializers.CharField(max_length=5000)
    rank = serializers.IntegerField(
        min_value=1, max_value=searches.MAX_RESULTS, required=False, help_text="Of a result."
    )


class CommentSerializer(Serializer):
    id = serializers.IntegerField()
    author = serializers.CharField(allow_null=True)
    text = serializers.CharField()
    rank = serializers.IntegerField(allow_null=True)
    created_at = serializers.DateTimeField()


class ShareView(View):
    def listed(self) -> QuerySet[Share]:
        known = Q(pk__in=access.shared_with(self.user)) | Q(
            pk__in=access.revocable_shares(self.user)
        )
        return access.with_is_dead_link(Share.objects.filter(known)).select_related("owner")

    def opened(self, pk: int) -> Share:
        """Another person's link opens by its token alone, never by its id."""
        open_to_user = access.shares(self.user).filter(Q(owner=self.user) | Q(team__isnull=False))
        return get_object_or_404(open_to_user, pk=pk)


class ShareList(ShareView):
    @lists(ShareSerializer, "shares")
    def get(self, request: Request) -> Response:
        """The pages that were shared with you, and those that you can revoke."""
        return self.page(ShareSerializer, self.listed())

    @extend_schema(request=NewShareSerializer, responses={201: ShareSerializer})
    def post(self, request: Request) -> Response:
        data = dict(self.body(NewShareSerializer))
        kinds: dict[str, Any] = {"search": access.searches, "partition": access.partitions}
        subjects = [
            get_object_or_404(own(self.user), pk=data.pop(kind))
            for kind, own in kinds.items()
            if kind in data
        ]
        if len(subjects) != 1:
            raise InvalidRequestError("Name one search, or one partition.")
        if "team" in data:
            data["team"] = get_object_or_404(access.teams(self.user), pk=data["team"])
        return self.show(
            ShareSerializer, shares.share(subjects[0], shares.ShareOptions(**data)), 201
        )


class ShareDetail(ShareView):
    @extend_schema(responses=ShareSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return self.show(ShareSerializer, get_object_or_404(self.listed(), pk=pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke it, with effect at once."""
        shares.revoke(get_object_or_404(access.revocable_shares(self.user), pk=pk))
        return Response(status=204)


class SharedResultList(ShareView):
    @lists(SharedHitSerializer, "shared_results")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(SharedHitSerializer, shares.hits(self.opened(pk)))


class CommentList(ShareView):
    @lists(CommentSerializer, "comments")
    def get(self, request: Request, pk: int) -> Response:
        share = self.opened(pk)
        return self.page(CommentSerializer, _ranked(share, share.comments.select_related("author")))

    @extend_schema(request=NewCommentSerializer, responses={201: CommentSerializer})
    def post(self, request: Request, pk: int) -> Response:
        share, data = self.opened(pk), self.body(NewCommentSerializer)
        place = shares.place_of(share, data["rank"]) if "rank" in data else None
        made = shares.comment(share, self.user, data["text"], place)
        return self.show(CommentSerializer, _ranked(share, [made])[0], 201)


class CommentDetail(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        get_object_or_404(access.own_comments(self.user), pk=pk).delete()
        return Response(status=204)


def _ranked(share: Share, comments: Iterable[Comment]) -> list[dict[str, Any]]:
    ranks: dict[int | None, int] = {hit.image.pk: hit.rank for hit in shares.hits(share)}
    return [vars(one) | {"author": one.author, "rank": ranks.get(one.image_id)} for one in comments]
