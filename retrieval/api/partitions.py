"""Partitions of single images."""

from contextlib import suppress
from typing import Any

import msgspec
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Serializer, View, lists, sends
from retrieval.api.plans import PlanSerializer
from retrieval.api.serializers import LinkField, TaskSerializer
from retrieval.models import Partition
from retrieval.partition import suggestions
from retrieval.partition.methods import DEFAULT_METHOD, METHODS
from retrieval.partition.methods.tiles import MAX_TILE, MIN_TILE
from retrieval.services.partitioning import (
    ignored_areas,
    label_files,
    partitions,
    preparations,
)
from retrieval.views import maps


class NewPartitionSerializer(Serializer):
    image = IdField()
    method = serializers.ChoiceField(list(METHODS), default=DEFAULT_METHOD)
    tile = serializers.IntegerField(min_value=MIN_TILE, max_value=MAX_TILE, required=False)
    bands = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=512), max_length=3, default=list
    )
    class_set = IdField(required=False, help_text="A saved set to start from.")


class LabelsSerializer(Serializer):
    file = serializers.FileField(
        help_text="A label image, GeoPackage, GeoJSON or zipped Shapefile."
    )
    field = serializers.CharField(
        default="", allow_blank=True, help_text="The one that holds the class."
    )


class PlaceSerializer(Serializer):
    x = serializers.IntegerField()
    y = serializers.IntegerField()


class ClassSerializer(Serializer):
    number = serializers.IntegerField()
    name = serializers.CharField()
    colour = serializers.CharField()
    pixels = serializers.IntegerField()
    share = serializers.FloatField()
    hectares = serializers.FloatField(allow_null=True)
    area_m2 = serializers.FloatField(allow_null=True)


class PartitionSummarySerializer(Serializer):
    id = serializers.UUIDField()
    image = serializers.IntegerField(source="image_id")
    version = serializers.IntegerField()
    preparation = TaskSerializer(source="own_preparation")
    page = LinkField("partition")


class PartitionSerializer(PartitionSummarySerializer):
    plan = serializers.SerializerMethodField()
    classes = serializers.SerializerMethodField(help_text="Empty until it has been prepared.")
    next_places = serializers.SerializerMethodField(help_text="Those most worth painting.")

    @extend_schema_field(PlaceSerializer(many=True))
    def get_next_places(self, partition: Partition) -> Any:
        with suppress(preparations.NotPreparedError):
            places = suggestions.next_places(partitions.result_of(partition))
            return [{"x": x, "y": y} for x, y in places]
        return []

    @extend_schema_field(PlanSerializer)
    def get_plan(self, partition: Partition) -> Any:
        return partitions.plan_of(partition)

    @extend_schema_field(ClassSerializer(many=True))
    def get_classes(self, partition: Partition) -> Any:
        with suppress(preparations.NotPreparedError):
            return ClassSerializer(partitions.result_of(partition).legend, many=True).data
        return []


class VersionSerializer(Serializer):
    version = serializers.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        required=False,
        help_text="The one that was read. If the partition has changed since, the answer is 409.",
    )


class PartitionView(View):
    def partition(self, pk: str) -> Partition:
        return get_object_or_404(access.partitions(self.user).defer("basis"), pk=pk)


class PartitionList(View):
    @lists(PartitionSummarySerializer, "partitions")
    def get(self, request: Request) -> Response:
        own = access.partitions(self.user).select_related("preparation").defer("basis", "plan")
        return self.page(PartitionSummarySerializer, own.order_by("-updated_at"))

    @extend_schema(request=NewPartitionSerializer, responses={201: PartitionSerializer})
    def post(self, request: Request) -> Response:
        """Start a partition. It takes a plan once its preparation is ready."""
        data = self.body(NewPartitionSerializer)
        image = get_object_or_404(access.images(self.user), pk=data.pop("image"))
        if "class_set" in data:
            data["class_set"] = get_object_or_404(
                access.class_sets(self.user), pk=data["class_set"]
            )
        return self.show(PartitionSerializer, partitions.start(self.user, image, **data), 201)


class PartitionDetail(PartitionView):
    @extend_schema(responses=PartitionSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(PartitionSerializer, self.partition(pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        get_object_or_404(access.partitions(self.user), pk=pk, survey=None).delete()
        return Response(status=204)


class Plan(PartitionView):
    @extend_schema(
        request=PlanSerializer, parameters=[VersionSerializer], responses=PartitionSerializer
    )
    def put(self, request: Request, pk: str) -> Response:
        """Replace the clicks, strokes and settings."""
        partition = self.partition(pk)
        plan = msgspec.json.encode(self.body(PlanSerializer))
        partitions.change(partition, plan, **self.query(VersionSerializer))
        return self.show(PartitionSerializer, partition)


class Labels(PartitionView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=LabelsSerializer, responses=PartitionSerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Add the strokes in a file, and paint the map."""
        partition = self.partition(pk)
        plan = label_files.plan_with(partition, **self.body(LabelsSerializer))
        partitions.change(partition, msgspec.json.encode(plan), partition.version)
        return self.show(PartitionSerializer, partition)


class IgnoredAreas(PartitionView):
    @extend_schema(request=None, responses=PartitionSummarySerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Prepare it again, with the areas to ignore that the image has now."""
        ignored_areas.renew(self.partition(pk))
        return self.show(PartitionSummarySerializer, self.partition(pk))


class Preparing(PartitionView):
    @extend_schema(request=None, responses=PartitionSummarySerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Try a failed or cancelled preparation again."""
        preparations.retry(partitions.alone(self.partition(pk)))
        return self.show(PartitionSummarySerializer, self.partition(pk))

    @extend_schema(responses={200: PartitionSummarySerializer})
    def delete(self, request: Request, pk: str) -> Response:
        """Cancel the preparation. It goes on for anyone else who is waiting for it."""
        preparations.cancel(partitions.alone(self.partition(pk)))
        return self.show(PartitionSummarySerializer, self.partition(pk))


class Tile(PartitionView):
    @sends(
        "image/png",
        "image/jpeg",
        parameters=[OpenApiParameter("layer", str, "path", enum=["image", "classes", "heat"])],
    )
    def get(self, request: Request, pk: str, **place: Any) -> HttpResponseBase:
        """A map tile. Level 0 is at full size, and each further level halves it."""
        return maps.tile(self.partition(pk), **place)
