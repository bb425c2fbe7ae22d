"""The forms for importing a spreadsheet."""

from collections.abc import Iterable
from typing import Any

import msgspec
from django import forms

from retrieval.models import Column, Sheet
from retrieval.services.catalogue import sheets
from retrieval.sheets.dates import ORDERS
from retrieval.sheets.grids import ENCODINGS
from retrieval.sheets.layouts import Layout
from retrieval.views.base import cleaned


class SheetForm(forms.Form):
    file = forms.FileField(label="CSV, XLSX, XLS or ODS file")


class ConventionsForm(forms.Form):
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices={"": "As the values show", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
        required=False,
    )
    dates = forms.ChoiceField(
        choices={"": "As the values show"} | {o: o.replace("-", " ").capitalize() for o in ORDERS},
        required=False,
    )
    century = forms.ChoiceField(
        label="A year such as 65 is",
        choices={"": "Ask", "1900": "1965", "2000": "2065"},
        required=False,
    )


class KindForm(ConventionsForm):
    kind = forms.ChoiceField(choices=Column.Kind)


class LayoutForm(ConventionsForm):
    """With a field for each thing that this sheet leaves to choose."""

    def __init__(self, sheet: Sheet, data: Any = None) -> None:
        found, layout = sheet.found, sheets.layout_of(sheet)
        super().__init__(data, auto_id=False, initial=msgspec.structs.asdict(layout))
        kinds, own = dict(sheet.joined["kinds"]) if sheet.joined else {}, {}

        def choose(label: str, unset: str, choices: Iterable[Any]) -> forms.ChoiceField:
            return forms.ChoiceField(label=label, choices=[("", unset), *choices], required=False)

        if samples := found.get("encodings"):
            shown = ((code, f"{ENCODINGS[code]}: {sample}") for code, sample in samples)
            own["encoding"] = choose("Encoding", "Choose the one that reads right", shown)
        for name, label, among in (
            ("worksheet", "Worksheet", found.get("worksheets")),
            ("key", "File names are in", found.get("headings")),
        ):
            if among:
                own[name] = choose(label, _found(found.get(name)), zip(among, among, strict=True))
        self.fields = own | {
            "header_row": forms.IntegerField(
                min_value=1,
                required=False,
                widget=forms.NumberInput({"placeholder": _found(found.get("header_row"))}),
            ),
            **self.fields,
        }
        self.initial["header_row"] = layout.header_row or None
        spellings = {name.casefold(): name for name in kinds}
        for heading in found.get("headings", []):
            if heading != found["key"]:
                name = spellings.get(heading.casefold(), heading)
                self.fields[f"kind {name}"] = choose(
                    name, _found(kinds.get(name)), Column.Kind.choices
                )
                self.initial[f"kind {name}"] = layout.kinds.get(name)

    def layout(self) -> Layout:
        given = {name: value for name, value in cleaned(self).items() if value}
        if {"worksheet", "header_row"} & set(self.changed_data):  # The headings are others now.
            given.pop("key", None)
        kinds = {name[5:]: given.pop(name) for name in list(given) if name.startswith("kind ")}
        return Layout(**given, kinds=kinds)


def _found(value: object) -> str:
    return f"As found: {value}" if value else "As found"


class ChoicesForm(forms.Form):
    """For a sheet that has been previewed."""

    pixel_size = forms.CharField(required=False, strip=False)
    unit = forms.CharField(required=False)
    clear_empty = forms.BooleanField(required=False)

    def choices(self) -> sheets.Choices:
        return sheets.Choices(**cleaned(self))
