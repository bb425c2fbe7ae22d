"""The parts of requests and answers that several resources have in common."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from retrieval.api.base import Serializer
from retrieval.imaging.picture import BOX_PATTERN, Box
from retrieval.models import Image, Task
from retrieval.services.catalogue.filters import Condition, Filters


@extend_schema_field({"type": "string", "format": "uri"})
class LinkField(serializers.ReadOnlyField):
    """The address of a route that takes the thing's id."""

    def __init__(self, route: str, *further: str) -> None:
        super().__init__(source="pk")
        self.route, self.further = route, further

    def to_representation(self, value: Any) -> str:
        path = reverse(self.route, args=[value, *self.further])
        return self.context["request"].build_absolute_uri(path)


class CropField(serializers.RegexField):
    def __init__(self) -> None:
        about = "X,Y,W,H: a box of the first example, in pixels of the upright image."
        super().__init__(BOX_PATTERN, required=False, help_text=about)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return Box.parse(super().run_validation(data))


def box_field() -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text="x, y, width, height")


class FiltersSerializer(Serializer):
    folder = serializers.CharField(max_length=600, required=False, allow_blank=True)
    name = serializers.CharField(
        max_length=600, required=False, allow_blank=True, help_text="Any part of the path."
    )
    tag = serializers.CharField(max_length=60, required=False, allow_blank=True)
    since = serializers.DateField(required=False, help_text="The first day of adding.")
    until = serializers.DateField(required=False)
    where = serializers.ListField(
        child=serializers.CharField(max_length=600),
        max_length=20,
        required=False,
        help_text="Tests of fields, such as Alloy=A12 or Year>=2020.",
    )


def filters_in(data: dict[str, Any]) -> dict[str, Any]:
    given = {name: data[name] for name in Filters.__struct_fields__ if name in data}
    if "where" in given:
        given["where"] = tuple(map(Condition.parse, given["where"]))
    return given


class ImageSerializer(serializers.ModelSerializer[Image]):
    width = serializers.IntegerField(source="original.width")
    height = serializers.IntegerField(source="original.height")
    format = serializers.CharField(source="original.format")
    size = serializers.IntegerField(source="original.size")
    sha256 = serializers.CharField(source="original.sha256")
    tags = serializers.ListField(child=serializers.CharField(), source="tag_names")
    metadata = serializers.DictField(source="fields")
    scale_source = serializers.CharField(allow_blank=True)
    omissions = serializers.DictField(
        child=serializers.FloatField(), help_text="The shares that are left out, by their cause."
    )
    thumbnail = LinkField("api-picture", "thumbnail")
    original = LinkField("api-original")

    class Meta:
        model = Image
        fields = (
            *("id", "collection", "path", "state", "error", "created_at"),
            *("tags", "metadata", "pixel_size", "scale_source", "omissions"),
            *("width", "height", "format", "size", "sha256", "thumbnail", "original"),
            *Image.MEASURES,
        )


class TaskSerializer(Serializer):
    state = serializers.ChoiceField(Task.State.values)
    percent_done = serializers.IntegerField()
    error = serializers.CharField(allow_blank=True)
