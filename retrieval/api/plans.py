"""A partition's plan: its clicks, strokes and settings."""

from rest_framework import serializers

from retrieval.api.base import Serializer
from retrieval.maps.units import SQUARE_METRES
from retrieval.partition.plans import MAX_CLUSTERS, MAX_COORDINATE, MAX_MIN_PATCH


def min_patch_field(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=1, max_value=MAX_MIN_PATCH, required=False, help_text=help_text
    )


def unit_field() -> serializers.ChoiceField:
    about = "Of the areas on pages and in tables. Empty for one that fits."
    return serializers.ChoiceField(
        list(SQUARE_METRES), required=False, allow_blank=True, help_text=about
    )


class ClickSerializer(Serializer):
    x = serializers.IntegerField(min_value=0, max_value=500_000)
    y = serializers.IntegerField(min_value=0, max_value=500_000)
    value = serializers.IntegerField(
        min_value=0, max_value=255, default=1, help_text="0 for a counter-example, or a class."
    )


class StyleSerializer(Serializer):
    name = serializers.CharField(max_length=100, allow_blank=True, required=False)
    colour = serializers.CharField(max_length=7, allow_blank=True, required=False)
    into = serializers.IntegerField(min_value=0, max_value=255, required=False)


class SettingsSerializer(Serializer):
    mode = serializers.ChoiceField(["select", "cluster"], required=False)
    clicks = ClickSerializer(many=True, required=False)
    tightness = serializers.FloatField(min_value=-1, max_value=1, required=False)
    selected = StyleSerializer(required=False)
    count = serializers.IntegerField(min_value=1, max_value=MAX_CLUSTERS, required=False)
    corrections = ClickSerializer(many=True, required=False)
    styles = serializers.DictField(child=StyleSerializer(), required=False)


def _points() -> serializers.ListField:
    coordinate = serializers.FloatField(min_value=-MAX_COORDINATE, max_value=MAX_COORDINATE)
    point = serializers.ListField(child=coordinate, min_length=2, max_length=2)
    return serializers.ListField(
        child=point, min_length=1, help_text="Pairs of x and y, in pixels."
    )


class StrokeSerializer(Serializer):
    value = serializers.IntegerField(
        min_value=0, max_value=255, help_text="A class, or 0 to erase."
    )
    points = _points()
    width = serializers.FloatField(
        min_value=0, max_value=MAX_COORDINATE, required=False, help_text="Without one, a polygon."
    )
    holes = serializers.ListField(child=_points(), required=False)


class PlanSerializer(SettingsSerializer):
    mode = serializers.ChoiceField(["select", "cluster", "paint"], required=False)
    strokes = StrokeSerializer(many=True, required=False)
    classes = serializers.DictField(
        child=StyleSerializer(), required=False, help_text="The painted classes, by number."
    )
    start = SettingsSerializer(
        required=False, allow_null=True, help_text="A selection or clustering to paint on from."
    )
    min_patch = min_patch_field("Pixels. A smaller patch joins its largest neighbour.")
    unit = unit_field()
