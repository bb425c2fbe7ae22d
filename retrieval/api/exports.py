"""Maps and tables as files."""

from django.http import FileResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import Serializer, View, sends
from retrieval.api.plans import min_patch_field
from retrieval.api.serializers import LinkField, TaskSerializer
from retrieval.models import Export, Subject
from retrieval.services.partitioning import exports, report_tables, reports


class NewExportSerializer(Serializer):
    format = serializers.ChoiceField(list(exports.FORMATS))
    table = serializers.ChoiceField(
        list(report_tables.TITLES), default="areas", help_text="For CSV."
    )
    min_patch = min_patch_field("It becomes the map's own smallest patch, so that its areas agree.")


class NewPartitionExportSerializer(NewExportSerializer):
    strokes_only = serializers.BooleanField(default=False)


class NewSurveyExportSerializer(NewExportSerializer):
    allow_partial = serializers.BooleanField(
        default=False, help_text="Allow a file that lacks images."
    )


class ExportSerializer(TaskSerializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    file = LinkField("api-export-file")


class ExportView(View):
    def start(self, subject: Subject, serializer: type[Serializer]) -> Response:
        options = self.body(serializer)
        if "min_patch" in options:
            reports.configure(subject, min_patch=options.pop("min_patch"))
        return self.show(ExportSerializer, exports.request(subject, **options), 202)

    def export(self, pk: str) -> Export:
        return exports.renewed(get_object_or_404(access.exports(self.user), pk=pk))


class ExportPartition(ExportView):
    @extend_schema(request=NewPartitionExportSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, pk: str) -> Response:
        partition = get_object_or_404(access.partitions(self.user), pk=pk)
        return self.start(partition, NewPartitionExportSerializer)


class ExportSurvey(ExportView):
    @extend_schema(request=NewSurveyExportSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, pk: str) -> Response:
        survey = get_object_or_404(access.surveys(self.user), pk=pk)
        return self.start(survey, NewSurveyExportSerializer)


class ExportDetail(ExportView):
    @extend_schema(responses=ExportSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(ExportSerializer, self.export(pk))


class ExportFile(ExportView):
    @sends("application/octet-stream")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        """While it is being written, or written again after a restore, the answer is 409."""
        export = self.export(pk)
        file, kind = exports.open_file(export), "application/octet-stream"
        return FileResponse(file, as_attachment=True, filename=export.name, content_type=kind)
