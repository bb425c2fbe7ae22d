"""Importing a spreadsheet: a preview that says what will change, and then the change."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple, cast

import msgspec
from django.contrib.auth.models import User
from django.utils import timezone

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import scale
from retrieval.models import Collection, Column, Image, Sheet
from retrieval.services.catalogue import metadata
from retrieval.services.indexing import changes
from retrieval.sheets import cells, grids, joining
from retrieval.sheets.cells import MAX_COLUMNS
from retrieval.sheets.joining import Known
from retrieval.sheets.layouts import Layout
from retrieval.sheets.names import Names
from retrieval.sheets.values import Kind, as_text

MAX_BYTES = cells.MAX_BYTES
MAX_LISTED = 200
_PIXEL_SIZE = re.compile(r"pixel.?(size|width)|(/|per.?)(px|pixel)|\bgsd\b", re.IGNORECASE)


class Choices(NamedTuple):
    pixel_size: str = ""
    """The column that gives it, if any does."""
    unit: str = ""
    clear_empty: bool = False
    """Whether an empty cell erases the value that an image has."""


class Difference(NamedTuple):
    kind: str
    """One of added, replaced, cleared, kept (despite an empty cell) and rescaled."""
    path: str
    field: str
    old: str
    new: str


@dataclass(frozen=True)
class Outcome:
    counts: Counter[str]
    """By the kind of difference."""
    losses: list[Difference]
    """The first of those that replace or remove something."""
    digest: str
    """Of all of those, to tell whether an import still does what its preview said."""


def preview(collection: Collection, user: User, name: str, data: bytes, layout: Layout) -> Sheet:
    """It is kept even if it has a `problem`, which another layout may solve."""
    if len(data) > MAX_BYTES:
        raise InvalidRequestError(f"The sheet is over the limit of {MAX_BYTES // 1024**2} MB.")
    sheet = collection.sheets.create(uploader=user, name=name[:200], content=data)
    read_again(sheet, layout)
    return sheet


def read_again(sheet: Sheet, layout: Layout) -> None:
    """Besides the outcome, `found` notes as much of the table as there is to choose from."""
    data, names = bytes(sheet.content), Names(set(_paths(sheet.collection).values()))
    known = {c.name: Known(cast(Kind, c.kind), c.symbol) for c in sheet.collection.columns.all()}
    sheet.layout, sheet.joined, sheet.problem = msgspec.to_builtins(layout), None, ""
    sheet.found = {"encodings": list(grids.samples(data).items())}
    try:
        readings = list(grids.readings(data, layout.encoding))
        sheet.found["worksheets"] = [grid.worksheet for grid in readings if grid.worksheet]
        table = joining.locate(readings, names, layout)
        sheet.found |= {
            "worksheet": table.grid.worksheet,
            "header_row": table.top + 1,
            "headings": [heading for heading in table.headings if heading],
            "key": dict(enumerate(table.headings)).get(table.key, ""),
        }
        joined = joining.read(table, names, layout, known)
        if len(known.keys() | joined.kinds) > MAX_COLUMNS:
            raise InvalidRequestError(f"A collection can have up to {MAX_COLUMNS} fields.")
        sheet.joined = joined._asdict() | {"kinds": list(joined.kinds.items())}
    except (InvalidRequestError, UnreadableFileError) as error:
        sheet.problem = str(error)
    sheet.save(update_fields=["layout", "found", "joined", "problem"])


def layout_of(sheet: Sheet) -> Layout:
    return msgspec.convert(sheet.layout, Layout)


def joined_of(sheet: Sheet) -> dict[str, Any]:
    if sheet.joined is None:
        raise InvalidRequestError(sheet.problem)
    return sheet.joined


def likely_choices(sheet: Sheet) -> Choices:
    """The pixel size is in a column that has given it before, or whose heading says so."""
    kinds = dict(joined_of(sheet)["kinds"])
    if column := sheet.collection.columns.filter(name__in=kinds).exclude(unit="").last():
        return Choices(column.name, column.unit)
    by_metres = {metres: unit for unit, metres in scale.UNITS.items()}
    for name, kind in kinds.items():
        words = [*re.findall(r"[^\W_]+", name), joined_of(sheet).get("symbols", {}).get(name, "")]
        units = [metres for word in words if (metres := scale.metres_in(word)) in by_metres]
        if kind == "number" and _PIXEL_SIZE.search(name) and units:
            return Choices(name, by_metres[units[-1]])
    return Choices()


def outcome(sheet: Sheet, choices: Choices) -> Outcome:
    """What `apply` would do."""
    plan, counts, digest = _Import(sheet, choices), Counter[str](), hashlib.sha256()
    digest.update(msgspec.json.encode(sheet.layout, order="sorted"))
    losses: list[Difference] = []
    for batch in metadata.in_batches(plan.image_ids):
        for difference in (one for image in batch.order_by("pk") for one in plan.edit(image)):
            counts[difference.kind] += 1
            if difference.old and difference.kind != "kept":
                digest.update(repr(difference).encode())
                if len(losses) < MAX_LISTED:
                    losses.append(difference)
    return Outcome(counts, losses, digest.hexdigest()[:32])


def apply(sheet: Sheet, choices: Choices | None = None) -> int:
    """Write a sheet's values, and count its images. Other fields and images keep theirs."""
    with changes.lock_collection(sheet.collection_id) as collection:
        chosen = layout_of(sheet)
        for column in collection.columns.filter(name__in=chosen.kinds):
            if column.kind != chosen.kinds[column.name]:
                metadata.set_kind(column, chosen.kinds[column.name], chosen.conventions)
        plan = _Import(sheet, choices or likely_choices(sheet))
        for column in plan.columns.values():
            column.pk = column.pk if column.pk > 0 else None
            column.save()
    for batch in metadata.in_batches(plan.image_ids):
        with changes.lock_collection(collection.pk):
            images = list(batch)
            for image in images:
                plan.edit(image)
            metadata.store(collection, images)
    sheet.delete()
    return sum(path in plan.rows for path in plan.paths.values())


def remove_old_previews() -> None:
    Sheet.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()


class _Import:
    """A sheet's effect on columns and images, in memory. New columns have negative ids."""

    def __init__(self, sheet: Sheet, choices: Choices) -> None:
        if own := joined_of(sheet).get("symbols", {}).get(choices.pixel_size):
            if choices.unit not in ("", own):
                raise InvalidRequestError(f"“{choices.pixel_size}” is in {own}.")
            choices = choices._replace(unit=own)
        collection, self.choices = sheet.collection, choices
        self.kinds, self.rows = dict(joined_of(sheet)["kinds"]), joined_of(sheet)["rows"]
        if choices.pixel_size and (
            self.kinds.get(choices.pixel_size) != "number" or choices.unit not in scale.UNITS
        ):
            raise InvalidRequestError("The pixel size needs a column of numbers, and a unit.")
        self.columns = {column.name: column for column in collection.columns.all()}
        rescales_others = False
        for number, (name, kind) in enumerate(self.kinds.items(), 1):
            new = Column(pk=-number, collection=collection, name=name, kind=kind)
            column = self.columns.setdefault(name, new)
            column.symbol = column.symbol or joined_of(sheet).get("symbols", {}).get(name, "")
            if column.kind != kind and name not in layout_of(sheet).kinds:
                raise InvalidRequestError(f"“{name}” has changed its kind. Import the sheet again.")
            if choices.pixel_size in (name, ""):
                unit = choices.unit if choices.pixel_size else ""
                rescales_others |= column is not new and column.unit != unit
                column.unit = unit
        self.paths = _paths(collection)
        self.image_ids = sorted(
            pk for pk, path in self.paths.items() if rescales_others or path in self.rows
        )

    def edit(self, image: Image) -> list[Difference]:
        """Give an image its row's values."""
        differences = list(self._set_values(image)) if self.paths[image.pk] in self.rows else []
        _, size = metadata.scale_of(image, list(self.columns.values()))
        if size != image.pixel_size:
            old, new = (scale.in_units(one) if one else "" for one in (image.pixel_size, size))
            differences.append(Difference("rescaled", image.path, "Pixel size", old, new))
        return differences

    def _set_values(self, image: Image) -> Iterator[Difference]:
        for name, new in zip(self.kinds, self.rows[self.paths[image.pk]], strict=True):
            column = self.columns[name]
            old = image.metadata.get(column.key)
            if new is not None:
                kind = "added" if old is None else "replaced"
                image.metadata[column.key] = new
                if name == self.choices.pixel_size:
                    image.scale_column_id, image.given_pixel_size = column.pk, None
            elif self.choices.clear_empty:
                kind = "cleared"
                image.metadata.pop(column.key, None)
            else:
                kind = "kept"
            if new != old:
                texts = ("" if value is None else as_text(value) for value in (old, new))
                yield Difference(kind, image.path, name, *texts)


def _paths(collection: Collection) -> dict[int, str]:
    """By image id. With several linked folders, a path starts with its folder's own."""
    roots = dict(collection.linked_folders.values_list("pk", "path"))
    starts = {pk: f"{root}/" for pk, root in roots.items() if len(roots) > 1}
    rows = collection.images.values_list("pk", "link", "path")
    return {pk: starts.get(link, "") + path for pk, link, path in rows}
