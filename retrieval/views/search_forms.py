"""The forms that say what to search for, and what to browse."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from django import forms

from retrieval.imaging.picture import BOX_PATTERN, Box
from retrieval.models import Collection, Column
from retrieval.services.catalogue import browsing, metadata
from retrieval.services.catalogue.filters import Condition, Filters
from retrieval.services.search.search_requests import Options
from retrieval.views.base import cleaned

INSIDE = {"unknown": "Automatic", "true": "Inside images too", "false": "Whole images"}


class BoxField(forms.RegexField):
    def __init__(self) -> None:
        super().__init__(BOX_PATTERN, required=False)

    def clean(self, value: Any) -> Box | None:
        text = super().clean(value)
        return Box.parse(text) if text else None


class FilterForm(forms.Form):
    folder = forms.CharField(required=False, max_length=600)
    name = forms.CharField(label="Name contains", required=False, max_length=600)
    tag = forms.CharField(required=False, max_length=60)
    since = forms.DateField(
        label="Added from", required=False, widget=forms.DateInput({"type": "date"})
    )
    until = forms.DateField(
        label="Added until", required=False, widget=forms.DateInput({"type": "date"})
    )

    def __init__(self, data: Any = None, shown: Sequence[Collection] = (), **options: Any) -> None:
        """With inputs for the metadata of the `shown` collections."""
        super().__init__(data, **options)
        self.columns = {c.name: c for collection in shown for c in collection.columns.all()}
        for name, column in self.columns.items():
            is_text = column.kind == Column.Kind.TEXT
            attributes = {"list": column.key} if is_text else {"type": column.kind, "step": "any"}
            symbol = column.symbol and f" ({column.symbol})"
            for operator, word in [("=", "")] if is_text else [(">=", " from"), ("<=", " to")]:
                self.fields[f"where {operator} {name}"] = forms.CharField(
                    label=name + word + symbol, required=False, widget=forms.TextInput(attributes)
                )

    def filters(self) -> Filters:
        data = cleaned(self)
        tests = ((re.fullmatch("where ([<>]?=) (.+)", key), v) for key, v in self.data.items())
        where = [Condition(test[2], test[1], v.strip()) for test, v in tests if test and v.strip()]
        return Filters(**{name: data[name] for name in FilterForm.base_fields}, where=tuple(where))

    def filter_fields(self) -> list[forms.BoundField]:
        tests = [name for name in self.fields if name.startswith("where ")]
        return [self[name] for name in (*tests, *FilterForm.base_fields)]

    def suggestions(self) -> dict[str, list[str]]:
        texts = (column for column in self.columns.values() if column.kind == Column.Kind.TEXT)
        return {column.key: metadata.suggestions(column) for column in texts}


class BrowseForm(FilterForm):
    order = forms.ChoiceField(
        choices={name: order.title for name, order in browsing.ORDERS.items()},
        required=False,
        widget=forms.Select({"data-submit-on-change": True, "aria-label": "Order"}),
    )
    at = forms.CharField(required=False, strip=False)


class SearchForm(FilterForm):
    method = forms.CharField(required=False)
    ranking = forms.CharField(required=False)
    colour = forms.FloatField(required=False, min_value=0, max_value=1)
    inside = forms.NullBooleanField(label="Compare with")
    same_grain = forms.BooleanField(required=False)
    any_scale = forms.BooleanField(required=False)
    group_by = forms.CharField(required=False)
    crop = BoxField()

    @classmethod
    def showing(cls, options: Options, shown: Sequence[Collection]) -> SearchForm:
        given = msgspec.structs.asdict(options) | msgspec.structs.asdict(options.filters)
        given |= {f"where {c.operator} {c.field}": c.value for c in options.filters.where}
        form = cls(shown=shown, initial=given)
        form.fields["inside"].widget.choices = INSIDE.items()
        form.fields["inside"].widget.attrs["data-submit-on-change"] = True
        return form

    def options(self) -> Options:
        data = cleaned(self)
        given = {name: data[name] for name in Options.__struct_fields__ if name in data}
        return Options(**given, same_scale=not data["any_scale"], filters=self.filters())
