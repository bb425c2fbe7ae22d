"""Collections, who has access to them, and their duplicates."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import Serializer, View, lists
from retrieval.api.serializers import TaskSerializer
from retrieval.errors import InvalidRequestError, NotAllowedError
from retrieval.models import Collection, DuplicateScan, Role, Team
from retrieval.services.catalogue import collections, duplicates, images
from retrieval.services.indexing import feature_sets
from retrieval.services.people import accounts

_ROLES = [role.name.lower() for role in Role]


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    class Meta:
        model = Collection
        fields = (
            *("id", "name", "description", "method", "created_at"),
            *("ready_count", "pending_count", "failed_count"),
        )


class ProgressSerializer(Serializer):
    done = serializers.IntegerField(help_text="How many images are searchable.")
    total = serializers.IntegerField()
    windows_left = serializers.IntegerField(help_text="Large images searchable only as a whole.")
    renewing = serializers.IntegerField(help_text="Searchable images that are being redone.")
    is_busy = serializers.BooleanField()
    problem = serializers.CharField(allow_blank=True)


class CountSerializer(Serializer):
    count = serializers.IntegerField()


class TeamSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class MeSerializer(Serializer):
    username = serializers.CharField()
    is_admin = serializers.BooleanField(source="is_staff")
    teams = serializers.SerializerMethodField(help_text="Those that you can share with.")

    @extend_schema_field(TeamSerializer(many=True))
    def get_teams(self, user: User) -> Any:
        return TeamSerializer(access.teams(user), many=True).data


class GrantSerializer(Serializer):
    id = serializers.IntegerField()
    user = serializers.CharField(allow_null=True)
    team = serializers.CharField(allow_null=True)
    role = serializers.SerializerMethodField()

    def get_role(self, grant: Any) -> str:
        return Role(grant.role).name.lower()


class NewGrantSerializer(Serializer):
    user = serializers.CharField(required=False, max_length=150, help_text="A username, or else")
    team = serializers.CharField(required=False, max_length=100, help_text="a team's name.")
    role = serializers.ChoiceField(_ROLES)


class ScanSerializer(TaskSerializer):
    groups = serializers.SerializerMethodField()

    def get_groups(self, scan: DuplicateScan) -> list[list[int]]:
        return duplicates.remaining_groups(scan)


class Me(View):
    @extend_schema(responses=MeSerializer)
    def get(self, request: Request) -> Response:
        """Whose token this is."""
        return self.show(MeSerializer, self.user)


class CollectionList(View):
    @lists(CollectionSerializer, "collections")
    def get(self, request: Request) -> Response:
        return self.page(CollectionSerializer, access.collections(self.user))

    @extend_schema(request=CollectionSerializer, responses={201: CollectionSerializer})
    def post(self, request: Request) -> Response:
        """Create a collection. It is private until it is granted."""
        if not access.may_create_collections(self.user):
            raise NotAllowedError("Only an admin can create a collection.")
        collection = Collection(**self.body(CollectionSerializer))
        collections.save(collection)
        return self.show(CollectionSerializer, collection, 201)


class CollectionDetail(View):
    @extend_schema(responses=CollectionSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return self.show(CollectionSerializer, self.collection(pk))

    @extend_schema(request=CollectionSerializer, responses=CollectionSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        collection = self.collection(pk, Role.MANAGER)
        change = CollectionSerializer(collection, request.data, partial=True)
        change.is_valid(raise_exception=True)
        collections.change(collection, **change.validated_data)
        return self.show(CollectionSerializer, collection)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        collections.delete(self.collection(pk, Role.MANAGER))
        return Response(status=204)


class Progress(View):
    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """How far indexing has come. All is searchable once `is_busy` is false."""
        return self.show(ProgressSerializer, feature_sets.progress(self.collection(pk)))


class Retry(View):
    @extend_schema(request=None, responses=CountSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Try again to read the images that failed."""
        collection = self.collection(pk, Role.CONTRIBUTOR)
        own = access.editable_images(self.user).filter(collection=collection)
        return Response({"count": images.retry(own)})


class GrantList(View):
    @lists(GrantSerializer, "grants")
    def get(self, request: Request, pk: int) -> Response:
        grants = self.collection(pk, Role.MANAGER).grants.select_related("user", "team")
        return self.page(GrantSerializer, grants)

    @extend_schema(request=NewGrantSerializer, responses={201: GrantSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Give a person or a team a role, in place of any that they had."""
        collection, data = self.collection(pk, Role.MANAGER), self.body(NewGrantSerializer)
        holders: list[User | Team] = [
            *User.objects.filter(username=data.get("user")),
            *Team.objects.filter(name=data.get("team")),
        ]
        if len(holders) != 1:
            raise InvalidRequestError("Name one person, or one team.")
        grant = accounts.grant(collection, holders[0], Role[data["role"].upper()])
        return self.show(GrantSerializer, grant, 201)


class GrantDetail(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, grant_id: int) -> Response:
        get_object_or_404(self.collection(pk, Role.MANAGER).grants.all(), pk=grant_id).delete()
        return Response(status=204)


class Duplicates(View):
    @extend_schema(responses=ScanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The groups of image ids that the latest scan for near-duplicates found."""
        return self.show(
            ScanSerializer, get_object_or_404(DuplicateScan, collection=self.collection(pk))
        )

    @extend_schema(request=None, responses={202: ScanSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Start a scan for near-duplicates."""
        return self.show(ScanSerializer, duplicates.start(self.collection(pk)), 202)
