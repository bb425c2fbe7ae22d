"""A collection's groups of like texture, and its likeness map."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval.api.base import IdField, PagingSerializer, Serializer, View, lists
from retrieval.api.serializers import TaskSerializer
from retrieval.models import Grouping
from retrieval.services.sorting import groupings
from retrieval.services.sorting.groupings import Cut
from retrieval.sorting.groups import MAX_GROUPS


class GroupingSerializer(Serializer):
    status = TaskSerializer(source="*")
    version = serializers.CharField(allow_blank=True, help_text="Empty until there are groups.")
    guess = serializers.SerializerMethodField(help_text="How many groups there seem to be.")

    def get_guess(self, grouping: Grouping) -> int | None:
        return groupings.atlas_of(grouping).guess if grouping.version else None


class CutSerializer(PagingSerializer):
    count = serializers.IntegerField(min_value=1, max_value=MAX_GROUPS, required=False)
    edit = serializers.ListField(
        child=serializers.CharField(max_length=2500),
        default=list,
        help_text="In order: 3 splits that group, and 2-5 merges those.",
    )
    version = serializers.CharField(default="", help_text="A conflict once it is not the latest.")


class GroupSerializer(Serializer):
    number = serializers.IntegerField(help_text="0 for the outliers.")
    names = serializers.ListField(child=serializers.CharField())
    images = serializers.ListField(child=IdField(), source="ids", help_text="Most typical first.")


class MapPlaceSerializer(Serializer):
    image = IdField()
    x = serializers.FloatField()
    y = serializers.FloatField()


class GroupingView(View):
    def grouping(self, pk: int) -> Grouping:
        return get_object_or_404(Grouping.objects.defer("atlas"), collection=self.collection(pk))


class GroupingDetail(GroupingView):
    @extend_schema(responses=GroupingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return self.show(GroupingSerializer, self.grouping(pk))

    @extend_schema(request=None, responses={202: GroupingSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Make the groups and the map, of the images that the collection has now."""
        return self.show(GroupingSerializer, groupings.start(self.collection(pk)), 202)


class GroupList(GroupingView):
    @lists(GroupSerializer, "groups", CutSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """To name a group, tag its images."""
        grouping, asked = self.grouping(pk), self.query(CutSerializer)
        guess = groupings.atlas_of(grouping, asked["version"]).guess
        cut = Cut.parse(asked.get("count", guess), asked["edit"])
        return self.page(GroupSerializer, groupings.groups_of(grouping, cut))


class PlaceList(GroupingView):
    @lists(MapPlaceSerializer, "places")
    def get(self, request: Request, pk: int) -> Response:
        """Where each image lies on the likeness map, from 0 to 1."""
        grouping = self.grouping(pk)
        atlas, present = groupings.atlas_of(grouping), groupings.present(grouping)
        pairs = zip(atlas.ids[present].tolist(), atlas.places[present].tolist(), strict=True)
        return self.page(
            MapPlaceSerializer, [{"image": pk, "x": x, "y": y} for pk, (x, y) in pairs]
        )
