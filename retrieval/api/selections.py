"""Browsing a collection by folder and tag, and doing one thing to many of its images."""

from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval.api.base import IdField, Serializer, View, lists, sends
from retrieval.api.collections import CountSerializer
from retrieval.api.serializers import FiltersSerializer, filters_in
from retrieval.errors import InvalidRequestError
from retrieval.models import Collection, Image, Role
from retrieval.services.catalogue import folders, tags
from retrieval.services.catalogue.filters import Filters
from retrieval.services.catalogue.selections import Selection
from retrieval.views.base import download


class FolderSerializer(Serializer):
    path = serializers.CharField(allow_blank=True)
    count = serializers.IntegerField(help_text="Of the ready images in it and below it.")


class TagSerializer(Serializer):
    name = serializers.CharField()
    count = serializers.IntegerField()


class RenamingSerializer(Serializer):
    old = serializers.CharField(max_length=60)
    new = serializers.CharField(max_length=60, help_text="If it is in use, the two are merged.")


class MatchingSerializer(FiltersSerializer):
    def to_internal_value(self, data: Any) -> Any:
        """A misspelt filter must not select everything."""
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError(f"There is no filter “{min(unknown)}”.")
        return super().to_internal_value(data)


class SelectionSerializer(Serializer):
    images = serializers.ListField(child=IdField(), max_length=100_000, required=False)
    matching = MatchingSerializer(required=False, help_text="Or else all ready images that fit.")


class ActionSerializer(SelectionSerializer):
    action = serializers.ChoiceField(["tag", "untag", "move", "delete"])
    tags = serializers.ListField(child=serializers.CharField(max_length=60), default=list)
    folder = serializers.CharField(
        max_length=600, required=False, allow_blank=True, help_text="To move them to."
    )


class FolderList(View):
    @lists(FolderSerializer, "folders")
    def get(self, request: Request, pk: int) -> Response:
        """The top, whose path is empty, and then each level below it."""
        ready = self.collection(pk).images.filter(state=Image.State.READY)
        return self.page(FolderSerializer, list(folders.tree(ready).walk()))


class TagList(View):
    @lists(TagSerializer, "tags")
    def get(self, request: Request, pk: int) -> Response:
        rows = [{"name": name, "count": n} for name, n in tags.counts(self.collection(pk))]
        return self.page(TagSerializer, rows)

    @extend_schema("rename_tag", request=RenamingSerializer, responses=CountSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        collection = self.collection(pk, Role.CONTRIBUTOR)
        return Response({"count": tags.rename(collection, **self.body(RenamingSerializer))})


class SelectionView(View):
    def selection(self, collection: Collection, data: dict[str, Any]) -> Selection:
        if ("images" in data) == ("matching" in data):
            raise InvalidRequestError("Give either images or matching.")
        if "images" in data:
            return Selection(self.user, collection, data["images"])
        return Selection.matching(self.user, collection, Filters(**filters_in(data["matching"])))


class Action(SelectionView):
    @extend_schema(request=ActionSerializer, responses=CountSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """The count is of the images that you may do this to."""
        collection, data = self.collection(pk, Role.CONTRIBUTOR), self.body(ActionSerializer)
        selection, names = self.selection(collection, data), ",".join(data["tags"])
        match data["action"]:
            case "tag":
                count = selection.tag(names)
            case "untag":
                count = selection.untag(names)
            case "delete":
                count = selection.delete()
            case "move" if "folder" in data:
                count = selection.move(data["folder"])
            case _:
                raise InvalidRequestError("Give the folder to move them to.")
        return Response({"count": count})


class Archive(SelectionView):
    @extend_schema(request=SelectionSerializer)
    @sends("application/zip")
    def post(self, request: Request, pk: int) -> HttpResponseBase:
        selection = self.selection(self.collection(pk), self.body(SelectionSerializer))
        return download(selection.archive(), "images.zip")
