from collections.abc import Mapping
from typing import Any

import msgspec
from django import forms

from retrieval.maps.units import SQUARE_METRES
from retrieval.models import Survey
from retrieval.partition.plans import MAX_MIN_PATCH
from retrieval.services.partitioning import assessments, exports, report_tables, reports
from retrieval.views.edit_forms import EditForm


class ExportForm(forms.Form):
    table = forms.ChoiceField(choices=report_tables.TITLES, required=False)
    strokes_only = forms.BooleanField(required=False)
    allow_partial = forms.BooleanField(required=False)

    def __init__(self, data: Any = None, formats: Mapping[str, str] = exports.FORMATS) -> None:
        super().__init__(data)
        self.fields["format"] = forms.ChoiceField(choices=formats, initial="gpkg")

    def clean_table(self) -> str:
        return self.cleaned_data["table"] or "areas"


class OptionsForm(EditForm):
    unit = forms.ChoiceField(
        label="Unit of area",
        choices={"": "Automatic"} | {unit: unit for unit in SQUARE_METRES},
        required=False,
    )
    min_patch = forms.IntegerField(
        label="Smallest patch, pixels",
        min_value=1,
        max_value=MAX_MIN_PATCH,
    )

    def __init__(self, snapshot: reports.Snapshot, data: Any = None) -> None:
        super().__init__(data, initial=reports.options_of(snapshot.subject), label_suffix="")
        if not snapshot.report.has_scale:
            del self.fields["unit"]
        if isinstance(snapshot.subject, Survey):
            self.fields["specimen_column"] = forms.ModelChoiceField(
                snapshot.subject.collection.columns.all(),
                label="Specimens by",
                empty_label="Folder",
                required=False,
            )


class ParticlesForm(EditForm):
    split = forms.BooleanField(required=False)
    min_pixels = forms.IntegerField(
        label="Smallest particle, pixels", min_value=1, max_value=MAX_MIN_PATCH
    )

    def __init__(self, snapshot: reports.Snapshot, data: Any = None) -> None:
        options = reports.options_of(snapshot.subject)["particles"]
        super().__init__(data, initial=msgspec.structs.asdict(options))
        self.fields["classes"] = forms.MultipleChoiceField(
            choices={kind.id: kind.name for kind in snapshot.report.classes.values()},
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )


class AssessmentForm(forms.Form):
    size = forms.IntegerField(
        label="Points",
        initial=assessments.DEFAULT_POINTS,
        min_value=assessments.MIN_POINTS,
        max_value=assessments.MAX_POINTS,
    )


class ReferenceForm(forms.Form):
    file = forms.FileField(label="GeoPackage, GeoJSON, zipped Shapefile or label image")
    field = forms.CharField(label="Field that holds the class", max_length=200, required=False)
