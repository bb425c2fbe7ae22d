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
        shown = json.dumps(self._current())
        return format_html('<input type="hidden" name="seen" value="{}">', shown)

    def changes(self) -> dict[str, Any]:
        """Of a valid form, the values to save."""
        current, seen, changes = self._current(), self._seen(), {}
        for name in edits.touched(seen, self._wanted()):
            wanted = _plain(self.cleaned_data[name])
            if isinstance(wanted, list):
                ticks = (set(values) for values in (seen[name], wanted, current[name]))
                changes[name] = sorted(edits.merged(*ticks))
            elif wanted != current[name]:
                edits.check(f"“{self[name].label}”", [seen[name]], [current[name]])
                changes[name] = self.cleaned_data[name]
        return changes

    def rebased(self) -> dict[str, Any]:
        """The data for a form that shows the current values, under those that were touched."""
        wanted = self._wanted()
        return self._current() | {
            name: wanted[name] for name in edits.touched(self._seen(), wanted)
        }

    def _current(self) -> dict[str, Any]:
        return {field.name: _plain(field.initial) for field in self}

    def _wanted(self) -> dict[str, Any]:
        return {name: _plain(self.cleaned_data[name]) for name in self.fields}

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
