"""Linked folders, spreadsheets and masks."""

from pathlib import Path
from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Serializer, View, lists
from retrieval.api.collections import CountSerializer
from retrieval.errors import InvalidRequestError, NotAllowedError
from retrieval.imaging import Box, scale
from retrieval.models import Collection, Column, LinkedFolder, Mask, Role, Sheet
from retrieval.services.catalogue import links, masks, metadata, sheets
from retrieval.sheets.dates import CENTURIES, ORDERS
from retrieval.sheets.grids import ENCODINGS
from retrieval.sheets.layouts import Layout
from retrieval.sheets.values import Conventions


class LinkSerializer(serializers.ModelSerializer[LinkedFolder]):
    is_due = serializers.BooleanField(
        source="is_waiting", read_only=True, help_text="Whether a scan is pending."
    )
    scanned_at = serializers.DateTimeField(source="finished_at", read_only=True, allow_null=True)
    problem = serializers.CharField(source="stop_reason", read_only=True)

    class Meta:
        model = LinkedFolder
        fields = ("id", "path", "is_due", "scanned_at", "problem", "held_count")
        read_only_fields = ("held_count",)
        extra_kwargs = {"held_count": {"help_text": "Images that the scan asks to remove."}}


class RescanSerializer(Serializer):
    allow_removal = serializers.IntegerField(
        min_value=0, max_value=10**9, default=0, help_text="How many images it may remove."
    )


class MissingImageSerializer(Serializer):
    path = serializers.CharField()
    missing_since = serializers.DateTimeField()
    tags = serializers.ListField(child=serializers.CharField(), source="tags.all")


class ColumnSerializer(serializers.ModelSerializer[Column]):
    class Meta:
        model = Column
        fields = ("id", "name", "kind", "unit", "symbol")


class ConventionsSerializer(Serializer):
    decimal = serializers.ChoiceField([".", ","], required=False)
    dates = serializers.ChoiceField(ORDERS, required=False)
    century = serializers.ChoiceField(CENTURIES, required=False, help_text="Of a year such as 65.")


class KindSerializer(ConventionsSerializer):
    kind = serializers.ChoiceField(Column.Kind.values)


class LayoutSerializer(ConventionsSerializer):
    encoding = serializers.ChoiceField(list(ENCODINGS), required=False, help_text="If not UTF-8.")
    worksheet = serializers.CharField(max_length=200, required=False)
    header_row = serializers.IntegerField(min_value=1, max_value=10**7, required=False)
    key = serializers.CharField(max_length=100, required=False, help_text="The names' heading.")


class NewSheetSerializer(LayoutSerializer):
    file = serializers.FileField(help_text="CSV, XLSX, XLS or ODS, with a column of file names.")


class CorrectionSerializer(LayoutSerializer):
    kinds = serializers.DictField(child=serializers.ChoiceField(Column.Kind.values), required=False)


class UnmatchedSerializer(Serializer):
    row = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    reason = serializers.CharField()


class DifferenceSerializer(Serializer):
    path = serializers.CharField()
    field = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField(allow_blank=True)


class SheetSerializer(Serializer):
    id = serializers.UUIDField()
    kinds = serializers.DictField(child=serializers.CharField())
    key = serializers.CharField(allow_blank=True)
    header_row = serializers.IntegerField()
    worksheet = serializers.CharField(allow_blank=True)
    matched = serializers.IntegerField()
    unmatched = UnmatchedSerializer(many=True)
    changes = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="How many values a plain acceptance adds, replaces, keeps and rescales.",
    )
    losses = DifferenceSerializer(many=True, help_text="The first that it replaces.")


class AcceptanceSerializer(Serializer):
    pixel_size = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="The column that gives it. By default, as before, or by its heading.",
    )
    unit = serializers.ChoiceField(list(scale.UNITS), required=False)
    clear_empty = serializers.BooleanField(default=False, help_text="Empty cells erase values.")


class MaskSerializer(serializers.ModelSerializer[Mask]):
    class Meta:
        model = Mask
        fields = ("id", "folder", "areas")


class NewMaskSerializer(Serializer):
    image = IdField(help_text="The image whose pixels the boxes are in.")
    folder = serializers.CharField(max_length=600, allow_blank=True, default="")
    boxes = serializers.ListField(
        child=serializers.ListField(
            child=serializers.IntegerField(min_value=0, max_value=10**6), min_length=4, max_length=4
        ),
        max_length=masks.MAX_AREAS,
        help_text="Each is x, y, width, height. None removes the folder's mask.",
    )
    seen = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        required=False,
        help_text="The `areas` that you last read. If they have changed since, the answer is 409.",
    )


class LinkView(View):
    def linkable(self, pk: int) -> Collection:
        collection = self.collection(pk)
        if not access.linkable_collections(self.user).filter(pk=pk).exists():
            raise NotAllowedError("Only an admin can link or unlink a folder.")
        return collection


class LinkList(LinkView):
    @lists(LinkSerializer, "links")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(LinkSerializer, self.collection(pk, Role.MANAGER).linked_folders.all())

    @extend_schema(request=LinkSerializer, responses={201: LinkSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Index a folder of the server in place."""
        linked = links.link(self.linkable(pk), Path(self.body(LinkSerializer)["path"]))
        return self.show(LinkSerializer, linked, 201)


class LinkDetail(LinkView):
    @extend_schema("rescan_link", request=RescanSerializer, responses={202: None})
    def post(self, request: Request, pk: int, link_id: int) -> Response:
        """Scan the folder again."""
        linked = self.collection(pk, Role.MANAGER).linked_folders.all()
        links.request_scan(get_object_or_404(linked, pk=link_id), **self.body(RescanSerializer))
        return Response(status=202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, link_id: int) -> Response:
        links.unlink(get_object_or_404(self.linkable(pk).linked_folders.all(), pk=link_id))
        return Response(status=204)


class MissingImages(View):
    @lists(MissingImageSerializer, "missing_images")
    def get(self, request: Request, pk: int, link_id: int) -> Response:
        """The images whose files have gone. They get all back if the file returns in 30 days."""
        linked = self.collection(pk, Role.MANAGER).linked_folders.all()
        missing = links.missing_images(get_object_or_404(linked, pk=link_id))
        return self.page(MissingImageSerializer, missing)


class FieldList(View):
    @lists(ColumnSerializer, "fields")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(ColumnSerializer, self.collection(pk).columns.all())


class FieldDetail(View):
    @extend_schema(request=KindSerializer, responses=ColumnSerializer)
    def patch(self, request: Request, pk: int, column_id: int) -> Response:
        """Change its kind. If some value cannot be read so, nothing changes."""
        column = get_object_or_404(self.collection(pk, Role.MANAGER).columns.all(), pk=column_id)
        given = self.body(KindSerializer)
        metadata.set_kind(column, given.pop("kind"), Conventions(**given))
        return self.show(ColumnSerializer, column)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, column_id: int) -> Response:
        columns = self.collection(pk, Role.MANAGER).columns.all()
        metadata.remove_column(get_object_or_404(columns, pk=column_id))
        return Response(status=204)


class SheetList(View):
    parser_classes = [MultiPartParser]

    @extend_schema(request=NewSheetSerializer, responses={201: SheetSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Preview a spreadsheet of metadata. Nothing changes until it is accepted."""
        collection, data = self.collection(pk, Role.CONTRIBUTOR), self.body(NewSheetSerializer)
        file = data.pop("file")
        content = file.read(sheets.MAX_BYTES + 1)
        sheet = sheets.preview(collection, self.user, file.name, content, Layout(**data))
        if sheet.problem:
            shown = "".join(f" {code}: {text}." for code, text in sheet.found["encodings"])
            sheet.delete()
            raise InvalidRequestError(sheet.problem + ("" if data.get("encoding") else shown))
        return self.show(SheetSerializer, _previewed(sheet), 201)


class SheetDetail(View):
    @extend_schema(request=CorrectionSerializer, responses=SheetSerializer)
    def patch(self, request: Request, pk: str) -> Response:
        """Correct how a previewed sheet is read."""
        sheet = get_object_or_404(access.sheets(self.user), pk=pk)
        given = self.body(CorrectionSerializer)
        sheets.read_again(sheet, msgspec.structs.replace(sheets.layout_of(sheet), **given))
        return self.show(SheetSerializer, _previewed(sheet))

    @extend_schema("accept_sheet", request=AcceptanceSerializer, responses=CountSerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Accept a preview."""
        sheet = get_object_or_404(access.sheets(self.user), pk=pk)
        given = self.body(AcceptanceSerializer)
        defaults = sheets.Choices() if "pixel_size" in given else sheets.likely_choices(sheet)
        choices = defaults._replace(**given)
        return Response({"count": sheets.apply(sheet, choices)})


class MaskList(View):
    @lists(MaskSerializer, "masks")
    def get(self, request: Request, pk: int) -> Response:
        return self.page(MaskSerializer, self.collection(pk, Role.MANAGER).masks.all())

    @extend_schema(request=NewMaskSerializer, responses=CountSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Set the areas to ignore in a folder. The count is of the images indexed again."""
        collection, data = self.collection(pk, Role.MANAGER), self.body(NewMaskSerializer)
        image = get_object_or_404(collection.images.all(), pk=data["image"])
        boxes = [Box(*box) for box in data["boxes"]]
        return Response({"count": masks.save(image, data["folder"], boxes, data.get("seen"))})


def _previewed(sheet: Sheet) -> dict[str, Any]:
    joined, outcome = sheets.joined_of(sheet), sheets.outcome(sheet, sheets.likely_choices(sheet))
    return sheet.found | {
        "id": sheet.pk,
        "kinds": dict(joined["kinds"]),
        "matched": len(joined["rows"]),
        "unmatched": joined["unmatched"],
        "changes": outcome.counts,
        "losses": outcome.losses,
    }
