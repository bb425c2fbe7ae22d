from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms import model_to_dict

from retrieval.imaging import Box, scale
from retrieval.methods import CONTENTS, best_method_for
from retrieval.models import ClassSet, Collection, Image
from retrieval.models.collections import method_choices
from retrieval.partition import methods as partition_methods
from retrieval.partition.methods.tiles import DEFAULT_TILE, MAX_TILE, MIN_TILE
from retrieval.services.catalogue.filters import Filters
from retrieval.views.edit_forms import EditForm
from retrieval.views.search_forms import BoxField


class CollectionForm(forms.ModelForm):  # type: ignore[type-arg]
    contents = forms.ChoiceField(
        choices=CONTENTS,
        initial="surfaces",
        widget=forms.RadioSelect,
    )
    method = forms.ChoiceField(
        label="Main method",
        choices=[("", "To suit the contents"), *method_choices()],
        required=False,
    )

    class Meta:
        model = Collection
        fields = ["name", "description", "method"]
        widgets = {"description": forms.Textarea({"rows": 2})}

    def __init__(self, data: Any) -> None:
        super().__init__(data, initial={"method": ""})

    def clean(self) -> None:
        super().clean()
        chosen = self.cleaned_data
        if not chosen.get("method"):
            chosen["method"] = best_method_for(chosen.get("contents", "")).name


class SettingsForm(EditForm):
    name = forms.CharField(max_length=200)
    description = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    method = forms.ChoiceField(label="Main method", choices=method_choices)

    def __init__(self, collection: Collection, data: Any = None) -> None:
        super().__init__(data, initial=model_to_dict(collection, list(self.base_fields)))


def _installed_partition_methods() -> dict[str, str]:
    return {
        name: one.title
        for name, one in partition_methods.METHODS.items()
        if not one.unavailable_reason()
    }


class PartitionForm(forms.Form):
    method = forms.ChoiceField(
        choices=_installed_partition_methods,
        initial=partition_methods.DEFAULT_METHOD,
        widget=forms.RadioSelect,
    )
    tile = forms.IntegerField(
        label="Tile size in pixels", initial=DEFAULT_TILE, min_value=MIN_TILE, max_value=MAX_TILE
    )
    bands = forms.RegexField(
        r"^[1-9]\d{0,2}(\s*,\s*[1-9]\d{0,2}\s*,\s*[1-9]\d{0,2})?$",
        required=False,
        strip=True,
        error_messages={"invalid": "Give one band, or three such as 4,3,2."},
        widget=forms.TextInput(
            {"placeholder": "One band, or three for red, green and blue: 4,3,2"}
        ),
    )

    def __init__(self, data: Any, band_count: int, class_sets: QuerySet[ClassSet]) -> None:
        super().__init__(data)
        self.fields["class_set"] = forms.ModelChoiceField(
            class_sets,
            label="Start from a saved set",
            empty_label="No, start afresh",
            required=False,
        )
        self.fields["bands"].label = f"Bands, from 1 to {band_count}"
        if band_count < 2:
            del self.fields["bands"]

    def clean_bands(self) -> list[int]:
        return [int(band) for band in self.cleaned_data["bands"].split(",") if band]

    def clean(self) -> None:
        """The page sends a tile size with every method."""
        if self.cleaned_data.get("method") not in self.tiled_methods():
            self.cleaned_data["tile"] = None

    def tiled_methods(self) -> list[str]:
        return [name for name, one in partition_methods.METHODS.items() if one.has_tiles]


class MaskForm(forms.Form):
    folder = forms.CharField(required=False, max_length=600, strip=False)
    boxes = forms.CharField(required=False, max_length=2000)

    def clean_boxes(self) -> list[Box | None]:
        return [BoxField().clean(text) for text in self.cleaned_data["boxes"].split()]


class ScaleForm(forms.Form):
    pixels = forms.FloatField(label="This many pixels", initial=1, min_value=0.01)
    length = forms.CharField(
        label="Are this long",
        required=False,
        max_length=40,
        widget=forms.TextInput({"placeholder": "Such as 5 µm or 0.3 m"}),
    )

    def __init__(self, image: Image, data: Any) -> None:
        super().__init__(data)
        folders = (parent.as_posix() for parent in PurePosixPath(image.path).parents[:-1])
        choices = {f"/{folder}": f"The folder {folder}" for folder in folders}
        choices = {"image": "This image", **choices, "/": "The whole collection"}
        self.image, self.fields["scope"] = image, forms.ChoiceField(label="For", choices=choices)

    def clean_length(self) -> float | None:
        if "undo" in self.data:
            return None
        if metres := scale.parse_length(self.cleaned_data["length"]):
            return metres
        raise forms.ValidationError("Give a length with its unit, such as 1000 nm or 0.3 m.")

    def metres(self) -> float | None:
        return (
            self.cleaned_data["length"]
            and self.cleaned_data["length"] / self.cleaned_data["pixels"]
        )

    def images(self) -> QuerySet[Image]:
        collection, scope = self.image.collection, self.cleaned_data["scope"]
        if scope == "image":
            return collection.images.filter(pk=self.image.pk)
        return Filters(folder=scope).apply(collection.images.all(), collection)
