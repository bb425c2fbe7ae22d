"""The forms that say what to search for, and what to browse."""

from typing import Any

import msgspec
from django import forms

from retrieval.imaging.picture import BOX_PATTERN, Box
from retrieval.services import browsing
from retrieval.services.filters import Filters
from retrieval.services.inquiries import Options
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

    def filters(self) -> Filters:
        data = cleaned(self)
        return Filters(**{name: data[name] for name in FilterForm.base_fields})

    def filter_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in FilterForm.base_fields]


class BrowseForm(FilterForm):
    order = forms.ChoiceField(
        choices={name: order.title for name, order in browsing.ORDERS.items()},
        required=False,
        widget=forms.Select({"data-submit-on-change": True, "aria-label": "Order"}),
    )


class SearchForm(FilterForm):
    method = forms.CharField(required=False)
    ranking = forms.CharField(required=False)
    colour = forms.FloatField(required=False, min_value=0, max_value=1)
    inside = forms.NullBooleanField(label="Compare with")
    same_grain = forms.BooleanField(required=False)
    crop = BoxField()

    @classmethod
    def showing(cls, options: Options) -> "SearchForm":
        given = msgspec.structs.asdict(options) | msgspec.structs.asdict(options.filters)
        form = cls(initial=given)
        form.fields["inside"].widget.choices = INSIDE.items()
        form.fields["inside"].widget.attrs["data-submit-on-change"] = True
        return form

    def options(self) -> Options:
        data = cleaned(self)
        given = {name: data[name] for name in Options.__struct_fields__ if name in data}
        return Options(**given, filters=self.filters())
