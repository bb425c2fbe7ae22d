"""Images: adding, listing, tagging and fetching them."""

from typing import IO, cast

from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, PagingSerializer, Serializer, View, lists, sends
from retrieval.api.collections import CountSerializer
from retrieval.api.serializers import FiltersSerializer, ImageSerializer, filters_in
from retrieval.errors import InvalidRequestError, NotAllowedError
from retrieval.imaging import zips
from retrieval.imaging.files import MAX_BYTES
from retrieval.models import Image, Role, Upload
from retrieval.services.catalogue import (
    browsing,
    duplicates,
    extras,
    ingest,
    metadata,
    refusals,
    tags,
    uploads,
)
from retrieval.services.catalogue.filters import Filters
from retrieval.services.files.renditions import RENDITIONS
from retrieval.views.base import original_response, rendition_response


class BrowsingSerializer(PagingSerializer, FiltersSerializer):
    order = serializers.ChoiceField(list(browsing.ORDERS), default="newest")
    state = serializers.ChoiceField([one.value for one in Image.PRESENT_STATES], default="ready")
    at = serializers.CharField(default="", trim_whitespace=False, help_text="As given in `next`.")


class EncodingSerializer(Serializer):
    zip_encoding = serializers.ChoiceField(
        list(zips.ENCODINGS), required=False, help_text="Of the names in a ZIP that does not say."
    )


class FilesSerializer(EncodingSerializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        help_text="Images, their sidecars, or ZIPs.",
    )
    paths = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="Each file's path with its folders. By default, its name.",
    )


class RefusalSerializer(Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()


class ReceiptSerializer(Serializer):
    added = serializers.ListField(child=IdField(), help_text="The new images' ids.")
    duplicates = serializers.IntegerField()
    refused = RefusalSerializer(many=True)


class UploadSerializer(Serializer):
    id = serializers.UUIDField(read_only=True)
    path = serializers.CharField(max_length=600)
    size = serializers.IntegerField(min_value=1, max_value=MAX_BYTES)
    fingerprint = serializers.CharField(
        max_length=100, help_text="Tells the file from another of its path and size."
    )
    received = serializers.SerializerMethodField()

    def get_received(self, upload: Upload) -> int:
        return uploads.received(upload)


class OffsetSerializer(Serializer):
    offset = serializers.IntegerField(min_value=0, max_value=MAX_BYTES)


class TaggingSerializer(Serializer):
    images = serializers.ListField(child=IdField(), min_length=1, max_length=1000)
    add = serializers.ListField(child=serializers.CharField(max_length=60), default=list)
    remove = serializers.ListField(
        child=serializers.CharField(max_length=60), default=list, max_length=20
    )


class ImageChangeSerializer(Serializer):
    keeps_collar = serializers.BooleanField(help_text="Whether a map's plain border is data.")


class FieldValuesSerializer(Serializer):
    metadata = serializers.DictField(
        child=serializers.CharField(allow_blank=True, allow_null=True),
        help_text="By the fields' names. Null clears one.",
    )


class ScaleSerializer(Serializer):
    pixel_size = serializers.FloatField(
        allow_null=True, min_value=1e-12, max_value=1e5, help_text="Metres. Null undoes it."
    )
    image = IdField(required=False, help_text="The image, or else")
    folder = serializers.CharField(max_length=600, required=False, allow_blank=True)


class PixelSize(View):
    @extend_schema(request=ScaleSerializer, responses=CountSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Set the pixel size of an image, or of those that are now in a folder."""
        collection, data = self.collection(pk, Role.CONTRIBUTOR), self.body(ScaleSerializer)
        if ("image" in data) == ("folder" in data):
            raise InvalidRequestError("Name one image, or one folder.")
        chosen = Filters(folder=data.get("folder", "")).apply(collection.images.all(), collection)
        chosen = chosen.filter(pk=data["image"]) if "image" in data else chosen
        return Response({"count": metadata.set_pixel_size(collection, chosen, data["pixel_size"])})


class ImageList(View):
    parser_classes = [MultiPartParser]

    @lists(ImageSerializer, "images", BrowsingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        collection, asked = self.collection(pk), self.query(BrowsingSerializer)
        rows = collection.images.filter(state=asked["state"]).prefetch_related(
            "collection__columns"
        )
        rows = Filters(**filters_in(asked)).apply(rows, collection)
        order = asked["order"] if asked["state"] == Image.State.READY else "newest"
        cursor = browsing.Cursor(asked["after"], asked["at"])
        page = browsing.page(rows, order, cursor, asked["limit"])
        tags.attach(page.images)
        return self.listing(
            ImageSerializer, page.images, page.next._asdict() if page.next else None
        )

    @extend_schema(request=FilesSerializer, responses=ReceiptSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Add up to 500 files, or 1 GB. Once this answers they are safe, and will be indexed."""
        collection = self.collection(pk, Role.CONTRIBUTOR)
        return self.show(
            ReceiptSerializer,
            ingest.add_posted(collection, self.user, **self.body(FilesSerializer)),
        )


class RefusedFiles(View):
    @lists(RefusalSerializer, "refused_files")
    def get(self, request: Request, pk: int) -> Response:
        """The files that you tried to add in the last 30 days, and have not added since."""
        collection = self.collection(pk, Role.CONTRIBUTOR)
        return self.page(RefusalSerializer, refusals.of(collection, self.user))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        refusals.of(self.collection(pk, Role.CONTRIBUTOR), self.user).delete()
        return Response(status=204)


class UploadList(View):
    @extend_schema(request=UploadSerializer, responses={201: UploadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Begin a large file, or learn how much of it has been received."""
        collection = self.collection(pk, Role.CONTRIBUTOR)
        upload = uploads.begin(self.user, collection, **self.body(UploadSerializer))
        return self.show(UploadSerializer, upload, 201)


class UploadDetail(View):
    @extend_schema(
        request={"application/octet-stream": {"type": "string", "format": "binary"}},
        parameters=[OffsetSerializer],
        responses=UploadSerializer,
    )
    def put(self, request: Request, pk: str) -> Response:
        """Send the bytes that start at `offset`. A chunk that is not the next one is ignored."""
        upload = get_object_or_404(access.uploads(self.user), pk=pk)
        length = int(request.META.get("CONTENT_LENGTH") or 0)
        uploads.append(
            upload,
            self.query(OffsetSerializer)["offset"],
            length,
            cast(IO[bytes], request._request),
        )
        return self.show(UploadSerializer, upload)

    @extend_schema(request=None, parameters=[EncodingSerializer], responses=ReceiptSerializer)
    def post(self, request: Request, pk: str) -> Response:
        """Add the file, once all of it has been sent. Asking again gives the same answer."""
        upload = get_object_or_404(access.uploads(self.user), pk=pk)
        return self.show(
            ReceiptSerializer, uploads.finish(upload, **self.query(EncodingSerializer))
        )


class ImageView(View):
    def image(self, pk: int) -> Image:
        return get_object_or_404(access.images(self.user).select_related("original"), pk=pk)


class ImageDetail(ImageView):
    @extend_schema(responses=ImageSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return self.show(ImageSerializer, self.image(pk))

    @extend_schema(request=ImageChangeSerializer, responses=ImageSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        image = self.image(pk)
        self.collection(image.collection_id, Role.CONTRIBUTOR)
        extras.keep_collar(image, wanted=self.body(ImageChangeSerializer)["keeps_collar"])
        return self.show(ImageSerializer, image)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """A known copy of it in the collection gets its tags and fields."""
        image = self.image(pk)
        if not access.deletable_images(self.user).filter(pk=pk).exists():
            raise NotAllowedError(
                "Only its uploader or a manager can delete an image, if not linked."
            )
        duplicates.delete_image(image)
        return Response(status=204)


class ImageFields(ImageView):
    @extend_schema(request=FieldValuesSerializer, responses=ImageSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Set fields by hand. An unknown name becomes a text field."""
        image = self.image(pk)
        self.collection(image.collection_id, Role.CONTRIBUTOR)
        values = self.body(FieldValuesSerializer)["metadata"]
        metadata.edit(image, [metadata.Edit(name, text or "") for name, text in values.items()])
        return self.show(ImageSerializer, self.image(pk))


class Original(ImageView):
    @sends("application/octet-stream")
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return original_response(self.image(pk))


class Picture(ImageView):
    @sends(
        "image/jpeg", parameters=[OpenApiParameter("rendition", str, "path", enum=[*RENDITIONS])]
    )
    def get(self, request: Request, pk: int, rendition: str) -> HttpResponseBase:
        return rendition_response(self.image(pk), rendition)


class Tags(View):
    @extend_schema(request=TaggingSerializer, responses=CountSerializer)
    def post(self, request: Request) -> Response:
        """Add and remove tags. The count is of the images that you may tag."""
        data = self.body(TaggingSerializer)
        chosen = access.taggable_images(self.user).filter(pk__in=data["images"])
        if data["add"]:
            tags.add(chosen, ",".join(data["add"]))
        for name in data["remove"]:
            tags.remove(chosen, name)
        return Response({"count": chosen.count()})
