"""The one rule for editing from an old page: an edit changes only what its author touched, and is
refused where it would overwrite a newer change.

A page sends back the values that it showed. Check and write under one lock.
"""

from typing import Any

from retrieval.errors import ConflictError


def check(what: str, seen: object, current: object) -> None:
    """`seen` is None from a program that does not say what it saw."""
    if seen is not None and seen != current:
        raise ConflictError(
            f"{what} has changed since this page was opened, so nothing was saved. "
            "Check it, and save again."
        )


def merged(seen: set[Any], wanted: set[Any], current: set[Any]) -> set[Any]:
    """Ticks never conflict: what was ticked is added, and what was unticked is removed."""
    return (current | (wanted - seen)) - (seen - wanted)
