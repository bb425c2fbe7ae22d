from datetime import datetime
from io import BytesIO

import pytest
from openpyxl import Workbook

from retrieval.errors import TexsiteError
from retrieval.sheets.joining import join
from retrieval.sheets.values import Conventions

PATHS = ["steel/a1.tif", "steel/Å2.tif"]
CLEAN = (
    "File,Code,Grain,Cut\nsteel/a1.tif,007,1.5,2026-03-25\nsteel/Å2.tif,120,1200.25,2026-01-02\n"
)
EXPECTED = (
    {"Code": "text", "Grain": "number", "Cut": "date"},
    {PATHS[0]: ["007", 1.5, "2026-03-25"], PATHS[1]: ["120", 1200.25, "2026-01-02"]},
)


def workbook():
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Samples"], [], [None, "File", "Code", "Grain", "Cut"]):
        sheet.append(row)
    sheet.append([None, "a1.tif", 7, 1.5, datetime(2026, 3, 25)])
    sheet.append([None, "å2.tif", "120", 1200.25, datetime(2026, 1, 2, 10)])
    sheet["C4"].number_format = "000"
    book.save(file := BytesIO())
    return file.getvalue()


EUROPEAN = "File;Code;Grain;Cut\r\na1.tif;007;1,5;25.03.2026\r\nÅ2.tif;120;1.200,25;02.01.2026\r\n"
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": EUROPEAN.encode("cp1252"),
    "a byte order mark": CLEAN.encode("utf-8-sig"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a title and empty rows": f"Samples, 2026\n,,,\n\n{CLEAN}\n,,,\n".encode(),
    "totals": f"{CLEAN}Total,,many,\n".encode(),
    "other letter case": CLEAN.replace("steel/a1.tif", "STEEL/A1.TIF").encode(),
    "Windows paths": CLEAN.replace("steel/", "Z:\\lab\\steel\\").encode(),
    "no endings": CLEAN.replace(".tif", "").replace("steel/", "").encode(),
    "American": b'Code,File,Grain,Cut\n007,a1.tif,1.5,3/25/2026\n120,A\xcc\x8a2,"1,200.25",1/2/26',
    "a workbook": workbook(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(saved):
    joined = join(SAVED[saved], PATHS, Conventions())
    assert (joined.kinds, joined.rows) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("File;Grain\na1.tif;1.250", "“1.250” under “Grain” could be 1.25 or 1250"),
        ('File,Grain\na1.tif,"1,250"', "decimal mark"),
        ("File,Cut\na1.tif,01/02/2026", "order of day and month"),
        ("File,Grain\na1.tif,1,5", "Row 2 has more cells"),
        ("File,A,a\na1.tif,1,2", "Two columns"),
        ("a1.tif,1\nÅ2.tif,2", "no row above it"),
        ("File,A\nother.tif,1", "No column names an image"),
        ('File,A\na1.tif,"1\n', "cannot be read"),
        ("", "No column names an image"),
        ("PK\x03\x04 broken", "not an XLSX"),
    ],
)
def test_what_is_unclear_is_named(text, cause):
    with pytest.raises(TexsiteError, match=cause):
        join(text.encode(), PATHS, Conventions())


def test_a_choice_settles_what_is_unclear():
    joined = join(
        b"File;Grain;Cut\na1.tif;1.250;01/02/2026", PATHS, Conventions(",", day_first=False)
    )
    assert joined.rows == {PATHS[0]: [1250, "2026-01-02"]}


def test_rows_that_name_no_one_image_are_listed():
    text = b"File,A\nx.tif,1\na/x.tif,2\nlost.tif,3\ny.tif,4\ny.tif,5\nz.tif,6\nZ.TIF,6"
    joined = join(text, ["a/x.tif", "b/x.tif", "y.tif", "z.tif"], Conventions())
    assert joined.rows == {"a/x.tif": [2], "z.tif": [6]}
    assert [row for row, *_ in joined.unmatched] == [2, 4, 6]


def test_a_known_field_keeps_its_name_and_kind():
    joined = join(b"File,CODE\na1.tif,120", PATHS, Conventions(), {"Code": "text"})
    assert (joined.kinds, joined.rows) == ({"Code": "text"}, {PATHS[0]: ["120"]})
