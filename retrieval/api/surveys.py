"""Saved sets of classes, and the surveys that apply them to many images."""

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import Serializer, View, lists, sends
from retrieval.api.partitions import PartitionView
from retrieval.models import ClassSet, Survey
from retrieval.services.partitioning import class_sets, report_tables, reports, surveys
from retrieval.views.base import download
from retrieval.views.class_sets import file_response


class ClassSetSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    collection = serializers.IntegerField(source="collection_id", read_only=True)


class SetFileSerializer(Serializer):
    file = serializers.FileField(help_text="One that a set's `file/` gave.")


class NewSurveySerializer(Serializer):
    folder = serializers.CharField(
        max_length=600,
        default="",
        allow_blank=True,
        help_text="Only this one, with those below it.",
    )


class SurveySerializer(Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    collection = serializers.IntegerField(source="collection_id")
    folder = serializers.CharField(allow_blank=True)
    takes_new_images = serializers.BooleanField()
    waiting = serializers.SerializerMethodField(help_text="How many images are not yet measured.")

    def get_waiting(self, survey: Survey) -> int:
        return reports.refreshed(survey).waiting


class SurveyChangeSerializer(Serializer):
    takes_new_images = serializers.BooleanField()


class SurveyView(View):
    def class_set(self, pk: int) -> ClassSet:
        return get_object_or_404(access.class_sets(self.user), pk=pk)

    def survey(self, pk: str) -> Survey:
        return get_object_or_404(access.surveys(self.user), pk=pk)


class SaveClasses(PartitionView):
    @extend_schema(request=ClassSetSerializer, responses={201: ClassSetSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """Save the examples under a name, or add them to the set that has it."""
        saved = class_sets.save(self.partition(pk), self.body(ClassSetSerializer)["name"])
        return self.show(ClassSetSerializer, saved, 201)


class ImportClasses(View):
    parser_classes = [MultiPartParser]

    @extend_schema(request=SetFileSerializer, responses={201: ClassSetSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Import a set into a collection."""
        saved = class_sets.add_file(self.user, self.collection(pk), **self.body(SetFileSerializer))
        return self.show(ClassSetSerializer, saved, 201)


class ClassSetList(View):
    @lists(ClassSetSerializer, "class_sets")
    def get(self, request: Request) -> Response:
        return self.page(ClassSetSerializer, access.class_sets(self.user).defer("saved"))


class ClassSetDetail(SurveyView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        self.class_set(pk).delete()
        return Response(status=204)


class ClassSetFile(SurveyView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Export the set."""
        return file_response(self.class_set(pk))


class StartSurvey(SurveyView):
    @extend_schema(request=NewSurveySerializer, responses={201: SurveySerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Apply the set to every image of its collection, or of one folder."""
        survey = surveys.start(self.class_set(pk), **self.body(NewSurveySerializer))
        return self.show(SurveySerializer, survey, 201)


class SurveyDetail(SurveyView):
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


class Areas(SurveyView):
    @sends("text/csv")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        return download(*report_tables.areas_sheet(self.survey(pk)))
