"""Linked folders, spreadsheets and masks."""

from pathlib import Path

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Serializer, View, lists
from retrieval.api.collections import CountShape
from retrieval.errors import NotAllowedError
from retrieval.imaging import Box, scale
from retrieval.models import Collection, Column, LinkedFolder, Mask, Role
from retrieval.services import links, masks, metadata
from retrieval.sheets.values import Habits


class LinkShape(serializers.ModelSerializer[LinkedFolder]):
    is_due = serializers.BooleanField(read_only=True, help_text="Whether a scan is owed.")

    class Meta:
        model = LinkedFolder
        fields = ("id", "path", "is_due", "scanned_at", "problem")
        read_only_fields = ("scanned_at", "problem")


class ColumnShape(serializers.ModelSerializer[Column]):
    class Meta:
        model = Column
        fields = ("id", "name", "kind", "unit")


class NewSheet(Serializer):
    file = serializers.FileField(help_text="CSV or XLSX, with a column of file names or paths.")
    decimal = serializers.ChoiceField([".", ","], required=False)
    dates = serializers.ChoiceField(["day-first", "month-first"], required=False)


class UnmatchedShape(Serializer):
    row = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    reason = serializers.CharField()


class SheetShape(Serializer):
    id = serializers.UUIDField()
    kinds = serializers.DictField(child=serializers.CharField())
    matched = serializers.IntegerField()
    unmatched = UnmatchedShape(many=True)


class Acceptance(Serializer):
    pixel_size = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="The column that gives it. By default, as before, or by its heading.",
    )
    unit = serializers.ChoiceField(list(scale.UNITS), required=False)


class MaskShape(serializers.ModelSerializer[Mask]):
    class Meta:
        model = Mask
        fields = ("id", "folder", "areas")


class NewMask(Serializer):
    image = IdField(help_text="The image whose pixels the boxes are in.")
    folder = serializers.CharField(max_length=600, allow_blank=True, default="")
    boxes = serializers.ListField(
        child=serializers.ListField(
            child=serializers.IntegerField(min_value=0, max_value=10**6), min_length=4, max_length=4
        ),
        max_length=masks.MOST_AREAS,
        help_text="Each is x, y, width, height. None removes the folder's mask.",
    )


class LinkView(View):
    def linkable(self, pk: int) -> Collection:
        collection = self.collection(pk)
        if not access.linkable_collections(self.user).filter(pk=pk).exists():
            raise NotAllowedError("Only an admin can link or unlink a folder.")
        return collection


class Links(LinkView):
    @lists(LinkShape, "links")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(LinkShape, self.collection(pk, Role.MANAGER).linked_folders.all())

    @extend_schema(request=LinkShape, responses={201: LinkShape})
    def post(self, request: Request, pk: int) -> Response:
        """Index a folder of the server in place."""
        linked = links.link(self.linkable(pk), Path(self.body(LinkShape)["path"]))
        return self.show(LinkShape, linked, 201)


class OneLink(LinkView):
    @extend_schema("rescan_link", request=None, responses={202: None})
    def post(self, request: Request, pk: int, link_id: int) -> Response:
        """Scan the folder again."""
        linked = self.collection(pk, Role.MANAGER).linked_folders.all()
        links.request_scan(get_object_or_404(linked, pk=link_id))
        return Response(status=202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, link_id: int) -> Response:
        links.unlink(get_object_or_404(self.linkable(pk).linked_folders.all(), pk=link_id))
        return Response(status=204)


class Fields(View):
    @lists(ColumnShape, "fields")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(ColumnShape, self.collection(pk).columns.all())


class OneField(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, column_id: int) -> Response:
        columns = self.collection(pk, Role.MANAGER).columns.all()
        metadata.remove_column(get_object_or_404(columns, pk=column_id))
        return Response(status=204)


class Sheets(View):
    parser_classes = [MultiPartParser]

    @extend_schema(request=NewSheet, responses={201: SheetShape})
    def post(self, request: Request, pk: int) -> Response:
        """Preview a spreadsheet of metadata. Nothing changes until it is accepted."""
        collection, data = self.collection(pk, Role.CONTRIBUTOR), self.body(NewSheet)
        habits = Habits.chosen(data.get("decimal", ""), data.get("dates", ""))
        content = data["file"].read(metadata.MAX_BYTES + 1)
        sheet = metadata.preview(collection, self.user, data["file"].name, content, habits)
        shown = {
            "id": sheet.pk,
            "kinds": dict(sheet.joined["kinds"]),
            "matched": len(sheet.joined["rows"]),
            "unmatched": sheet.joined["unmatched"],
        }
        return self.show(SheetShape, shown, 201)


class OneSheet(View):
    @extend_schema("accept_sheet", request=Acceptance, responses=CountShape)
    def post(self, request: Request, pk: str) -> Response:
        """Accept a preview."""
        sheet = get_object_or_404(access.sheets(self.user), pk=pk)
        return Response({"count": metadata.apply(sheet, **self.body(Acceptance))})


class Masks(View):
    @lists(MaskShape, "masks")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(MaskShape, self.collection(pk, Role.MANAGER).masks.all())

    @extend_schema(request=NewMask, responses=CountShape)
    def put(self, request: Request, pk: int) -> Response:
        """Set the areas to ignore in a folder. The count is of the images indexed again."""
        collection, data = self.collection(pk, Role.MANAGER), self.body(NewMask)
        image = get_object_or_404(collection.images.all(), pk=data["image"])
        boxes = [Box(*box) for box in data["boxes"]]
        return Response({"count": masks.save(image, data["folder"], boxes)})
