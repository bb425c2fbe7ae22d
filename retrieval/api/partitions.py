"""Partitions, the sets of classes saved from them, surveys, and exports."""

from contextlib import suppress
from typing import Any

import msgspec
from django.http import FileResponse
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
from retrieval.models import Partition, Survey, Task
from retrieval.partition import exports as formats
from retrieval.partition import suggestions
from retrieval.partition.methods import DEFAULT_METHOD, METHODS
from retrieval.partition.methods.tiles import MAX_TILE, MIN_TILE
from retrieval.services.partitioning import (
    class_sets,
    exports,
    ignored_areas,
    label_files,
    partitions,
    preparations,
    surveys,
)
from retrieval.views import maps
from retrieval.views.base import download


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


class PartitionSummarySerializer(Serializer):
    id = serializers.UUIDField()
    image = serializers.IntegerField(source="image_id")
    preparation = TaskSerializer()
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


class ClassSetSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    collection = serializers.IntegerField(source="collection_id", read_only=True)


class SurveySerializer(Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    collection = serializers.IntegerField(source="collection_id")
    takes_new_images = serializers.BooleanField()
    waiting = serializers.SerializerMethodField(help_text="How many images are not yet measured.")

    def get_waiting(self, survey: Survey) -> int:
        return surveys.table(survey).waiting


class SurveyChangeSerializer(Serializer):
    takes_new_images = serializers.BooleanField()


class NewExportSerializer(Serializer):
    format = serializers.ChoiceField(list(formats.FORMATS))
    min_patch = serializers.IntegerField(
        min_value=1, max_value=10**9, default=formats.DEFAULT_MIN_PATCH
    )


class NewPartitionExportSerializer(NewExportSerializer):
    strokes_only = serializers.BooleanField(default=False)


class ExportSerializer(TaskSerializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    file = LinkField("api-export-file")


class PartitionView(View):
    def partition(self, pk: str) -> Partition:
        return get_object_or_404(access.partitions(self.user), pk=pk)

    def survey(self, pk: str) -> Survey:
        return get_object_or_404(access.surveys(self.user), pk=pk)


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
    @extend_schema(request=PlanSerializer, responses=PartitionSerializer)
    def put(self, request: Request, pk: str) -> Response:
        """Replace the clicks, strokes and settings."""
        partition = self.partition(pk)
        partitions.change(partition, msgspec.json.encode(self.body(PlanSerializer)))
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
        partition = self.partition(pk)
        preparations.retry(partition.preparation)
        return self.show(PartitionSummarySerializer, partition)

    @extend_schema(responses={200: PartitionSummarySerializer})
    def delete(self, request: Request, pk: str) -> Response:
        """Cancel the preparation."""
        partition = self.partition(pk)
        preparations.cancel(partition.preparation)
        return self.show(PartitionSummarySerializer, partition)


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
    @extend_schema(request=ClassSetSerializer, responses={201: ClassSetSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Save the examples under a name, or add them to the set that has it."""
        saved = class_sets.save(self.partition(pk), self.body(ClassSetSerializer)["name"])
        return self.show(ClassSetSerializer, saved, 201)


class ClassSetList(View):
    @lists(ClassSetSerializer, "class_sets")
    def get(self, request: Request) -> Response:
        return self.page(ClassSetSerializer, access.class_sets(self.user).defer("saved"))


class ClassSetDetail(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        get_object_or_404(access.class_sets(self.user), pk=pk).delete()
        return Response(status=204)


class StartSurvey(View):
    @extend_schema(request=None, responses={201: SurveySerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Apply the set to every image of its collection."""
        class_set = get_object_or_404(access.class_sets(self.user), pk=pk)
        return self.show(SurveySerializer, surveys.start(class_set), 201)


class SurveyDetail(PartitionView):
    @extend_schema(responses=SurveySerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(SurveySerializer, self.survey(pk))

    @extend_schema(request=SurveyChangeSerializer, responses=SurveySerializer)
    def put(self, request: Request, pk: str) -> Response:
        """Say whether images that arrive later are added."""
        survey = self.survey(pk)
        surveys.take_new_images(
            survey, wanted=self.body(SurveyChangeSerializer)["takes_new_images"]
        )
        return self.show(SurveySerializer, survey)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        self.survey(pk).delete()
        return Response(status=204)


class Areas(PartitionView):
    @sends("text/csv")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        return download(surveys.sheet(self.survey(pk)), "areas.csv")


class ExportPartition(PartitionView):
    @extend_schema(request=NewPartitionExportSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, pk: str) -> Response:
        export = exports.of_partition(self.partition(pk), **self.body(NewPartitionExportSerializer))
        return self.show(ExportSerializer, export, 202)


class ExportSurvey(PartitionView):
    @extend_schema(request=NewExportSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, pk: str) -> Response:
        export = exports.of_survey(self.survey(pk), **self.body(NewExportSerializer))
        return self.show(ExportSerializer, export, 202)


class ExportDetail(View):
    @extend_schema(responses=ExportSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(ExportSerializer, get_object_or_404(access.exports(self.user), pk=pk))


class ExportFile(View):
    @sends("application/octet-stream")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        export = get_object_or_404(access.exports(self.user), pk=pk, state=Task.State.READY)
        file, kind = exports.open_file(export), "application/octet-stream"
        return FileResponse(file, as_attachment=True, filename=export.name, content_type=kind)
