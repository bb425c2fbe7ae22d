from typing import Any

from django import forms
from django.db.models import QuerySet

from retrieval.imaging import Box
from retrieval.imaging.raster import Rendering
from retrieval.models import ClassSet, Collection
from retrieval.models.collections import method_choices
from retrieval.partition import exports, preparing
from retrieval.partition.scene import PAPER
from retrieval.services import collections
from retrieval.services.preparations import Recipe
from retrieval.sheets.values import Habits
from retrieval.views.search_forms import BoxField


class CollectionForm(forms.ModelForm):  # type: ignore[type-arg]
    contents = forms.ChoiceField(
        choices={
            "surfaces": "Surfaces and materials",
            "aerial": "Aerial imagery",
            "photographs": "Photographs",
        },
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
        chosen["method"] = chosen.get("method") or collections.method_for(
            chosen.get("contents", "")
        )


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta(CollectionForm.Meta):
        pass


class PartitionForm(forms.Form):
    method = forms.ChoiceField(
        choices={
            "texture": "Colour and texture",
            "deep": "Colour, texture and a vision model",
            PAPER: "Square tiles, after Hejazi and Ho",
        },
        initial="texture",
        widget=forms.RadioSelect,
    )
    tile = forms.IntegerField(
        label="Tile size in pixels",
        initial=preparing.DEFAULT_TILE,
        min_value=preparing.TILE_SIZES[0],
        max_value=preparing.TILE_SIZES[-1],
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

    def recipe(self) -> Recipe:
        method, tile = self.cleaned_data["method"], self.cleaned_data["tile"]
        bands = tuple(int(band) for band in self.cleaned_data.get("bands", "").split(",") if band)
        return Recipe(method, tile if method == PAPER else None, Rendering(bands))


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=exports.FORMATS, initial="gpkg")
    min_patch = forms.IntegerField(
        label="Min. patch, pixels",
        initial=exports.DEFAULT_MIN_PATCH,
        min_value=1,
        max_value=10**9,
    )

    def __init__(self, data: Any = None, *, vectors_only: bool = False) -> None:
        super().__init__(data)
        if vectors_only:
            choices = {name: exports.FORMATS[name] for name in exports.VECTOR_FORMATS}
            self.fields["format"] = forms.ChoiceField(choices=choices, initial="gpkg")


class SheetForm(forms.Form):
    file = forms.FileField(label="CSV or XLSX file")
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices={"": "As the sheet shows", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
        required=False,
    )
    dates = forms.ChoiceField(
        choices={"": "As the sheet shows", "day-first": "Day first", "month-first": "Month first"},
        required=False,
    )

    def habits(self) -> Habits:
        return Habits.chosen(self.cleaned_data["decimal"], self.cleaned_data["dates"])


class MaskForm(forms.Form):
    folder = forms.CharField(required=False, max_length=600, strip=False)
    boxes = forms.CharField(required=False, max_length=2000)

    def clean_boxes(self) -> list[Box | None]:
        return [BoxField().clean(text) for text in self.cleaned_data["boxes"].split()]
