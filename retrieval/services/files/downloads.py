"""Results to take away: spreadsheets, and ZIPs of originals."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import IO

from django.db.models import prefetch_related_objects
from zipstream import ZipStream

from retrieval.errors import TexsiteError
from retrieval.models import Image
from retrieval.services.files import originals

_CHUNK = 1024**2
Rows = Iterable[Sequence[object]]


def spreadsheet(rows: Rows) -> bytes:
    """CSV, with the mark that tells Excel it is UTF-8. Text stays text."""
    _write_csv(rows, text := StringIO())
    return text.getvalue().encode("utf-8-sig")


def write_spreadsheet(rows: Rows, path: Path) -> None:
    """The same, for a table that may be too long to hold."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        _write_csv(rows, file)


def archive(images: Iterable[Image]) -> Iterator[bytes]:
    """A ZIP, made as it is sent. Equal names are numbered, and missing files are listed in it."""
    stream, seen, missing = ZipStream(), Counter[str](), []
    prefetch_related_objects(images := list(images), "sidecars")
    for image in images:
        path = name = PurePosixPath(image.path)
        while seen[str(name).casefold()]:
            seen[str(path).casefold()] += 1
            name = path.with_stem(f"{path.stem} ({seen[str(path).casefold()]})")
        seen[str(name).casefold()] = 1
        try:
            originals.open_original(image.original).close()
            stream.add(_content(image), str(name), size=image.original.size)
            for sidecar in image.sidecars.all():
                ending = sidecar.path[len(sidecar.key) :]
                stem = name if sidecar.key == image.search_path else name.with_suffix("")
                stream.add(bytes(sidecar.content), f"{stem}{ending}")
        except TexsiteError as error:
            missing.append(f"{image.path}: {error}\n")
    if missing:
        stream.add("".join(missing).encode(), "MISSING FILES.txt")
    return iter(stream)


def _content(image: Image) -> Iterator[bytes]:
    with originals.open_original(image.original) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _write_csv(rows: Rows, file: IO[str]) -> None:
    csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    is_risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_risky else cell
