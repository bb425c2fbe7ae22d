"""A spreadsheet file's cells."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, StringIO
from itertools import islice

from retrieval.errors import UnreadableFileError
from retrieval.sheets import workbook_grids
from retrieval.sheets.cells import MAX_BYTES, Grid, bounded

DELIMITERS = ",;\t|"
ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Western European, from an old Mac",
    "cp850": "Western European, from DOS",
}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NOT_A_SHEET = "This is not a CSV, XLSX, XLS or ODS file. Save it as one of those."


def readings(data: bytes, encoding: str = "") -> Iterator[Grid]:
    """Each sheet of a workbook, or a text file under each delimiter that it may have."""
    if len(data) > MAX_BYTES:
        raise UnreadableFileError(f"The sheet is over the limit of {MAX_BYTES // 1024**2} MB.")
    if data.startswith(workbook_grids.SIGNATURES):
        yield from workbook_grids.read(data)
        return
    text = _decoded(data, encoding)
    for delimiter in (mark for mark in DELIMITERS if mark in text):
        rows = csv.reader(
            StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            yield Grid(bounded(rows), delimiter)
        except csv.Error as error:
            if delimiter == max(DELIMITERS, key=text.count):
                raise UnreadableFileError(
                    f"Line {rows.line_num} cannot be read: {error}."
                ) from error


def samples(data: bytes) -> dict[str, str]:
    """For text that is no UTF-8: a few of its words under each encoding that it may have."""
    if data.startswith((*workbook_grids.SIGNATURES, *_UTF16_MARKS)):
        return {}
    with suppress(UnicodeError):
        data.decode()
        return {}
    lines, found = b"\n".join(islice((one for one in BytesIO(data) if not one.isascii()), 20)), {}
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            words = re.split(f"[{DELIMITERS}\r\n]", lines.decode(encoding))
            found[encoding] = ", ".join([word for word in words if not word.isascii()][:3])[:50]
    return found


def _decoded(data: bytes, encoding: str) -> str:
    """Code pages cannot be told apart by a few words, so a person chooses."""
    used = "utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig"
    try:
        text = data.decode(encoding if encoding and samples(data) else used)
    except UnicodeError as error:
        if b"\0" in data:
            raise UnreadableFileError(_NOT_A_SHEET) from error
        name = ENCODINGS.get(encoding, "UTF-8")
        raise UnreadableFileError(f"The text is not {name}. Choose its encoding.") from error
    if "\0" in text:
        raise UnreadableFileError(_NOT_A_SHEET)
    return text
