"""The figures of a partition or a survey, and checks of their accuracy."""

from typing import Any

import msgspec
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import Serializer, View, lists, sends
from retrieval.api.plans import min_patch_field, unit_field
from retrieval.api.serializers import TaskSerializer
from retrieval.errors import InvalidRequestError
from retrieval.maps.particles import DEFAULT_MIN_PIXELS, ParticleOptions
from retrieval.models import Assessment, CheckPoint, Subject, Survey
from retrieval.services.catalogue.metadata import column_named
from retrieval.services.partitioning import assessments, map_pictures, report_tables, reports


class MapClassSerializer(Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    colour = serializers.CharField()


class ParticleOptionsSerializer(Serializer):
    classes = serializers.ListField(child=serializers.CharField(), max_length=255, help_text="Ids.")
    split = serializers.BooleanField(default=False)
    min_pixels = serializers.IntegerField(min_value=1, max_value=10**9, default=DEFAULT_MIN_PIXELS)


class ReportOptionsSerializer(Serializer):
    unit = unit_field()
    min_patch = min_patch_field("Pixels. In a survey it holds for every image.")
    particles = ParticleOptionsSerializer(required=False)
    specimen_field = serializers.CharField(
        source="specimen_column",
        required=False,
        allow_null=True,
        help_text="Of a survey. Null for folders.",
    )


class ReportImageSerializer(Serializer):
    path = serializers.CharField(source="row.name")
    partition = serializers.UUIDField(source="partition.pk")
    problem = serializers.CharField(source="row.problem", allow_blank=True)
    is_corrected = serializers.BooleanField()
    is_unfamiliar = serializers.BooleanField(source="row.is_unfamiliar")


class ReportSerializer(Serializer):
    is_waiting = serializers.BooleanField(help_text="The tables are empty until this is false.")
    options = ReportOptionsSerializer()
    classes = MapClassSerializer(many=True)
    images = ReportImageSerializer(many=True)
    tables = serializers.DictField(
        child=serializers.ListField(child=serializers.DictField()),
        help_text="As in the XLSX export, but without `particles` and `points`.",
    )


class NewAssessmentSerializer(Serializer):
    size = serializers.IntegerField(
        min_value=assessments.MIN_POINTS,
        max_value=assessments.MAX_POINTS,
        default=assessments.DEFAULT_POINTS,
    )
    file = serializers.FileField(required=False, help_text="Reference points or polygons.")
    field = serializers.CharField(max_length=200, default="", allow_blank=True)


class AssessmentSerializer(TaskSerializer):
    id = serializers.UUIDField()
    reference_name = serializers.CharField(allow_blank=True)
    unmatched = serializers.ListField(child=serializers.CharField())
    classes = MapClassSerializer(many=True, source="current_classes")


class CheckPointSerializer(Serializer):
    number = serializers.IntegerField(read_only=True)
    partition = serializers.UUIDField(source="partition_id", read_only=True)
    x = serializers.IntegerField(read_only=True)
    y = serializers.IntegerField(read_only=True)
    truth = serializers.CharField(allow_blank=True, help_text="A class's id, or `unsure`.")


class Report(View):
    @extend_schema(responses=ReportSerializer)
    def get(self, request: Request, pk: str) -> Response:
        """Of the partition or survey with this id. It is measured if it is out of date."""
        return self.show(ReportSerializer, _report(access.subject(self.user, pk)))

    @extend_schema(request=ReportOptionsSerializer, responses=ReportSerializer)
    def patch(self, request: Request, pk: str) -> Response:
        subject, changes = access.subject(self.user, pk), self.body(ReportOptionsSerializer)
        if "particles" in changes:
            changes["particles"] = msgspec.convert(changes["particles"], ParticleOptions)
            known = {kind.id for kind in reports.refreshed(subject).report.classes.values()}
            if unknown := set(changes["particles"].classes) - known:
                raise InvalidRequestError(f"The map has no class with the id {min(unknown)}.")
        if name := changes.get("specimen_column"):
            column = column_named(subject.collection, name) if isinstance(subject, Survey) else None
            if column is None:
                raise InvalidRequestError(
                    f"This is not a survey of images with the field “{name}”."
                )
            changes["specimen_column"] = column
        reports.configure(subject, **changes)
        return self.show(ReportSerializer, _report(subject))


class AssessmentList(View):
    parser_classes = [JSONParser, MultiPartParser]

    @lists(AssessmentSerializer, "checks")
    def get(self, request: Request, pk: str) -> Response:
        """The newest first. The report shows that one."""
        return self.page(AssessmentSerializer, assessments.of(access.subject(self.user, pk)))

    @extend_schema(request=NewAssessmentSerializer, responses={202: AssessmentSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Draw a stratified random sample of points to answer, or take them from a file."""
        subject = access.subject(self.user, pk)
        started = assessments.start(subject, **self.body(NewAssessmentSerializer))
        return self.show(AssessmentSerializer, started, 202)


class AssessmentView(View):
    def assessment(self, pk: str) -> Assessment:
        return get_object_or_404(access.assessments(self.user), pk=pk)

    def point(self, pk: str, number: int) -> CheckPoint:
        return get_object_or_404(self.assessment(pk).points.all(), number=number)


class AssessmentDetail(AssessmentView):
    @extend_schema(responses=AssessmentSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(AssessmentSerializer, self.assessment(pk))

    @extend_schema("retry_check", request=None, responses={202: AssessmentSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Try a failed or cancelled one again."""
        assessments.retry(self.assessment(pk))
        return self.show(AssessmentSerializer, self.assessment(pk), 202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        self.assessment(pk).delete()
        return Response(status=204)


class PointList(AssessmentView):
    @lists(CheckPointSerializer, "points")
    def get(self, request: Request, pk: str) -> Response:
        return self.page(CheckPointSerializer, self.assessment(pk).points.all())


class PointDetail(AssessmentView):
    @extend_schema(request=CheckPointSerializer, responses=CheckPointSerializer)
    def put(self, request: Request, pk: str, number: int) -> Response:
        """Give the point's true class."""
        point = self.point(pk, number)
        assessments.answer(point, self.body(CheckPointSerializer)["truth"])
        return self.show(CheckPointSerializer, point)


class PointPicture(AssessmentView):
    @sends(
        "image/jpeg",
        parameters=[OpenApiParameter("view", str, "path", enum=list(map_pictures.VIEWS))],
    )
    def get(self, request: Request, pk: str, number: int, view: str) -> HttpResponseBase:
        """The image alone, with the point at its centre."""
        return HttpResponse(map_pictures.of_point(self.point(pk, number), view), "image/jpeg")


def _report(subject: Subject) -> dict[str, Any]:
    snapshot = reports.refreshed(subject)
    outcome = assessments.latest_outcome(snapshot)
    is_waiting = bool(snapshot.waiting or (outcome and outcome.is_waiting))
    found = {} if is_waiting else report_tables.of_snapshot(snapshot, outcome)
    return {
        "is_waiting": is_waiting,
        "options": {"specimen_column": None} | reports.options_of(subject),
        "classes": snapshot.report.classes.values(),
        "images": snapshot.members,
        "tables": report_tables.as_json(found),
    }
