"""Partitions, the sets of classes saved from them, surveys, and exports."""

from contextlib import suppress
from typing import Any

import msgspec
from django.http import FileResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Serializer, View, lists, sends
from retrieval.api.shapes import LinkField, TaskShape
from retrieval.imaging.raster import Rendering
from retrieval.models import Partition, Preparation, Survey, Task
from retrieval.partition import exports as formats
from retrieval.partition import preparing
from retrieval.partition.clustering import MOST_CLASSES
from retrieval.partition.scene import PAPER
from retrieval.services import exports, partitions, preparations, surveys
from retrieval.services.preparations import Recipe
from retrieval.views import maps
from retrieval.views.base import download


class NewPartition(Serializer):
    image = IdField()
    method = serializers.ChoiceField(["texture", "deep", PAPER], default="texture")
    tile = serializers.IntegerField(
        min_value=preparing.TILE_SIZES[0], max_value=preparing.TILE_SIZES[-1], required=False
    )
    bands = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=512), max_length=3, default=list
    )
    class_set = IdField(required=False, help_text="A saved set to start from.")


class ClickShape(Serializer):
    x = serializers.IntegerField(min_value=0, max_value=500_000)
    y = serializers.IntegerField(min_value=0, max_value=500_000)
    value = serializers.IntegerField(
        min_value=0, max_value=254, default=1, help_text="0 for a counter-example, or a class."
    )


class StyleShape(Serializer):
    name = serializers.CharField(max_length=100, allow_blank=True, required=False)
    colour = serializers.CharField(max_length=7, allow_blank=True, required=False)
    into = serializers.IntegerField(min_value=0, max_value=254, required=False)


class PlanShape(Serializer):
    mode = serializers.ChoiceField(["select", "cluster"], required=False)
    clicks = ClickShape(many=True, required=False)
    tightness = serializers.FloatField(min_value=-1, max_value=1, required=False)
    selected = StyleShape(required=False)
    count = serializers.IntegerField(min_value=1, max_value=MOST_CLASSES, required=False)
    corrections = ClickShape(many=True, required=False)
    styles = serializers.DictField(child=StyleShape(), required=False)


class ClassShape(Serializer):
    number = serializers.IntegerField()
    name = serializers.CharField()
    colour = serializers.CharField()
    pixels = serializers.IntegerField()
    share = serializers.FloatField()
    hectares = serializers.FloatField(allow_null=True)


class PartitionSummary(Serializer):
    id = serializers.UUIDField()
    image = serializers.IntegerField(source="image_id")
    preparation = TaskShape()
    page = LinkField("partition")


class PartitionShape(PartitionSummary):
    plan = serializers.SerializerMethodField()
    classes = serializers.SerializerMethodField(help_text="Empty until it has been prepared.")

    @extend_schema_field(PlanShape)
    def get_plan(self, partition: Partition) -> Any:
        return partitions.plan_of(partition)

    @extend_schema_field(ClassShape(many=True))
    def get_classes(self, partition: Partition) -> Any:
        with suppress(preparations.NotPreparedError):
            return ClassShape(partitions.result_of(partition).legend, many=True).data
        return []


class ClassSetShape(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    collection = serializers.IntegerField(source="collection_id", read_only=True)


class SurveyShape(Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    collection = serializers.IntegerField(source="collection_id")
    waiting = serializers.SerializerMethodField(help_text="How many images are not yet measured.")

    def get_waiting(self, survey: Survey) -> int:
        return surveys.table(survey).waiting


class NewExport(Serializer):
    format = serializers.ChoiceField(list(formats.FORMATS))
    min_patch = serializers.IntegerField(
        min_value=1, max_value=10**9, default=formats.DEFAULT_MIN_PATCH
    )


class ExportShape(TaskShape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    file = LinkField("api-export-file")


class PartitionView(View):
    def partition(self, pk: str) -> Partition:
        return get_object_or_404(access.partitions(self.user), pk=pk)

    def survey(self, pk: str) -> Survey:
        return get_object_or_404(access.surveys(self.user), pk=pk)


class Partitions(View):
    @lists(PartitionSummary, "partitions")
    def get(self, request: Request) -> Response:
        own = access.partitions(self.user).select_related("preparation").defer("basis")
        return self.page(PartitionSummary, own.order_by("-updated_at"))

    @extend_schema(request=NewPartition, responses={201: PartitionShape})
    def post(self, request: Request) -> Response:
        """Start a partition. It takes a plan once its preparation is ready."""
        data = self.body(NewPartition)
        image = get_object_or_404(access.images(self.user), pk=data["image"])
        if "class_set" in data:
            class_set = get_object_or_404(access.class_sets(self.user), pk=data["class_set"])
            return self.show(PartitionShape, partitions.start_from(class_set, image), 201)
        recipe = Recipe(data["method"], data.get("tile"), Rendering(tuple(data["bands"])))
        return self.show(PartitionShape, partitions.start(self.user, image, recipe), 201)


class OnePartition(PartitionView):
    @extend_schema(responses=PartitionShape)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(PartitionShape, self.partition(pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        get_object_or_404(access.partitions(self.user), pk=pk, survey=None).delete()
        return Response(status=204)


class Plan(PartitionView):
    @extend_schema(request=PlanShape, responses=PartitionShape)
    def put(self, request: Request, pk: str) -> Response:
        """Replace the clicks and settings."""
        partition = self.partition(pk)
        partitions.change(partition, msgspec.json.encode(self.body(PlanShape)))
        return self.show(PartitionShape, partition)


class Preparing(PartitionView):
    @extend_schema(request=None, responses=PartitionSummary)
    def post(self, request: Request, pk: str) -> Response:
        """Try a failed or cancelled preparation again."""
        preparations.retry(Preparation.objects.filter(partitions=self.partition(pk)))
        return self.show(PartitionSummary, self.partition(pk))

    @extend_schema(responses={200: PartitionSummary})
    def delete(self, request: Request, pk: str) -> Response:
        """Cancel the preparation."""
        preparations.cancel(Preparation.objects.filter(partitions=self.partition(pk)))
        return self.show(PartitionSummary, self.partition(pk))


class Tile(PartitionView):
    @sends(
        "image/png",
        "image/jpeg",
        parameters=[OpenApiParameter("layer", str, "path", enum=["image", "classes", "heat"])],
    )
    def get(self, request: Request, pk: str, **place: Any) -> HttpResponseBase:
        """A map tile. Level 0 is at full size, and each further level halves it."""
        return maps.tile(self.partition(pk), **place)


class SaveClasses(PartitionView):
    @extend_schema(request=ClassSetShape, responses={201: ClassSetShape})
    def post(self, request: Request, pk: str) -> Response:
        """Save the examples under a name, or add them to the set that has it."""
        saved = partitions.save_classes(self.partition(pk), self.body(ClassSetShape)["name"])
        return self.show(ClassSetShape, saved, 201)


class ClassSets(View):
    @lists(ClassSetShape, "class_sets")
    def get(self, request: Request) -> Response:
        return self.page(ClassSetShape, access.class_sets(self.user).defer("saved"))


class OneClassSet(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        get_object_or_404(access.class_sets(self.user), pk=pk).delete()
        return Response(status=204)


class StartSurvey(View):
    @extend_schema(request=None, responses={201: SurveyShape})
    def post(self, request: Request, pk: int) -> Response:
        """Apply the set to every image of its collection."""
        class_set = get_object_or_404(access.class_sets(self.user), pk=pk)
        return self.show(SurveyShape, surveys.start(class_set), 201)


class OneSurvey(PartitionView):
    @extend_schema(responses=SurveyShape)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(SurveyShape, self.survey(pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        self.survey(pk).delete()
        return Response(status=204)


class Areas(PartitionView):
    @sends("text/csv")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        return download(surveys.sheet(self.survey(pk)), "areas.csv")


class ExportPartition(PartitionView):
    @extend_schema(request=NewExport, responses={202: ExportShape})
    def post(self, request: Request, pk: str) -> Response:
        export = exports.of_partition(self.partition(pk), **self.body(NewExport))
        return self.show(ExportShape, export, 202)


class ExportSurvey(PartitionView):
    @extend_schema(request=NewExport, responses={202: ExportShape})
    def post(self, request: Request, pk: str) -> Response:
        export = exports.of_survey(self.survey(pk), **self.body(NewExport))
        return self.show(ExportShape, export, 202)


class OneExport(View):
    @extend_schema(responses=ExportShape)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(ExportShape, get_object_or_404(access.exports(self.user), pk=pk))


class ExportFile(View):
    @sends("application/octet-stream")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        export = get_object_or_404(access.exports(self.user), pk=pk, state=Task.State.READY)
        file, kind = exports.open_file(export), "application/octet-stream"
        return FileResponse(file, as_attachment=True, filename=export.name, content_type=kind)
