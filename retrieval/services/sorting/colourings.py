"""Colours for the likeness map: by group, folder, tag or field."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from retrieval.models import Column, Image
from retrieval.services.catalogue import folders
from retrieval.services.sorting.schemes import Field, Folders, Scheme
from retrieval.texture.arrays import Integers

MAX_COLOURS = 24
_RANGES = 6


class Colouring(NamedTuple):
    legend: list[str]
    entries: list[int]
    """For each image, its place in the legend, or -1."""
    is_ordered: bool = False
    """Whether the legend runs from low to high."""


def by_names(ids: Integers, names: Mapping[int, str]) -> Colouring:
    """Only the commonest get a colour."""
    own = [names.get(pk) for pk in ids.tolist()]
    legend = [name for name, _ in Counter(filter(None, own)).most_common(MAX_COLOURS)]
    places: dict[str | None, int] = {name: place for place, name in enumerate(legend)}
    return Colouring(legend, [places.get(name, -1) for name in own])


def by_scheme(ids: Integers, scheme: Scheme) -> Colouring:
    images = scheme.collection.images.filter(state=Image.State.READY)
    if isinstance(scheme, Field) and scheme.column.kind != Column.Kind.TEXT:
        return _by_ranges(ids, scheme.column, scheme.values(images))
    if isinstance(scheme, Folders):  # where they lie, whatever they have been labelled
        paths = images.values_list("pk", "path")
        return by_names(ids, {pk: folders.child_holding(scheme.root, path) for pk, path in paths})
    labels = scheme.read(images)
    # Of an image's tags, the rarest says most.
    totals = Counter(name for names in labels.values() for name in names)
    return by_names(ids, {pk: min(names, key=totals.__getitem__) for pk, names in labels.items()})


def _by_ranges(ids: Integers, column: Column, values: Mapping[int, str | float]) -> Colouring:
    """Numbers or dates, in ranges that hold equally many values."""
    distinct = sorted(set(values.values()))
    legend, places = list[str](), dict[str | float, int]()
    for rows in filter(len, np.array_split(np.arange(len(distinct)), _RANGES)):
        places |= {distinct[row]: len(legend) for row in rows}
        ends = dict.fromkeys(column.text(distinct[row]) for row in rows[[0, -1]])
        legend.append(" to ".join(ends))
    entries = [places[values[pk]] if pk in values else -1 for pk in ids.tolist()]
    return Colouring(legend, entries, is_ordered=True)
