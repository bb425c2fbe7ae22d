from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms import model_to_dict

from retrieval.imaging import Box
from retrieval.methods import CONTENTS, best_method_for
from retrieval.models import ClassSet, Collection
from retrieval.models.collections import method_choices
from retrieval.partition import methods as partition_methods
from retrieval.partition.methods.tiles import DEFAULT_TILE, MAX_TILE, MIN_TILE
from retrieval.services.catalogue import sheets
from retrieval.sheets.values import Conventions
from retrieval.views.base import cleaned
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

    def conventions(self) -> Conventions:
        return Conventions.chosen(self.cleaned_data["decimal"], self.cleaned_data["dates"])


class ChoicesForm(forms.Form):
    """For a sheet that has been previewed."""

    pixel_size = forms.CharField(required=False, strip=False)
    unit = forms.CharField(required=False)
    clear_empty = forms.BooleanField(required=False)

    def choices(self) -> sheets.Choices:
        return sheets.Choices(**cleaned(self))


class MaskForm(forms.Form):
    folder = forms.CharField(required=False, max_length=600, strip=False)
    boxes = forms.CharField(required=False, max_length=2000)

    def clean_boxes(self) -> list[Box | None]:
        return [BoxField().clean(text) for text in self.cleaned_data["boxes"].split()]
