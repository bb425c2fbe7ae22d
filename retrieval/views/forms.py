from typing import Any

from django import forms

from retrieval.models import Collection
from retrieval.models.collections import method_choices
from retrieval.services import collections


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
