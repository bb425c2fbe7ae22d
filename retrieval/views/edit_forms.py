"""Forms that follow the rule in `services.edits`."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from django import forms
from django.core.exceptions import BadRequest
from django.db.models import Model, QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString

from retrieval.services import edits

_Plain = str | int | bool | list[int | str] | None


class EditForm(forms.Form):
    """Its initial values are the current ones. Its template includes `form.seen_input`."""

    def seen_input(self) -> SafeString:
        return format_html('<input type="hidden" name="seen" value="{}">', json.dumps(self._seen()))

    def changes(self) -> dict[str, Any]:
        """Of a valid form, the values to save."""
        current, seen, changes = self._current(), self._seen(), {}
        for name, wanted in self._touched().items():
            if isinstance(wanted, list):
                changes[name] = wanted
            elif wanted != current[name]:
                edits.check(f"“{self[name].label}”", [seen[name]], [current[name]])
                changes[name] = self.cleaned_data[name]
        return changes

    def rebased(self) -> Mapping[str, Any]:
        """The data to show after a refusal: the current values, under those that were touched."""
        return self._current() | self._touched() if self.is_valid() else self.data

    def _touched(self) -> dict[str, Any]:
        current, seen, touched = self._current(), self._seen(), {}
        for name in self.fields:
            if (wanted := _plain(self.cleaned_data[name])) == seen[name]:
                continue
            if isinstance(wanted, list):
                wanted = sorted(edits.merged(set(seen[name]), set(wanted), set(current[name])))
            touched[name] = wanted
        return touched

    def _current(self) -> dict[str, Any]:
        return {field.name: _plain(field.initial) for field in self}

    def _seen(self) -> dict[str, Any]:
        return self._current() | seen_in(self.data, dict[str, _Plain], {})


def seen_in(data: Mapping[str, Any], shape: Any, default: Any = None) -> Any:
    """What a page says that it showed, as JSON of some shape."""
    try:
        return msgspec.json.decode(data["seen"], type=shape) if "seen" in data else default
    except msgspec.DecodeError as error:
        raise BadRequest("seen is not what the page showed") from error


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | QuerySet):
        return sorted(map(_plain, value))
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    return value.pk if isinstance(value, Model) else value
