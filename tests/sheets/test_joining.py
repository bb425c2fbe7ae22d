from datetime import datetime
from io import BytesIO
from zipfile import ZipFile

import pytest
import xlwt
from openpyxl import Workbook

from retrieval.errors import TexsiteError
from retrieval.sheets import grids, joining
from retrieval.sheets.layouts import Layout
from retrieval.sheets.names import Names

PATHS = ["steel/a1.tif", "steel/Å2.tif"]
CLEAN = (
    "File,Code,Grain,Cut\nsteel/a1.tif,007,1.5,2026-03-25\nsteel/Å2.tif,120,1200.25,2026-01-02\n"
)
EXPECTED = (
    {"Code": "text", "Grain": "number", "Cut": "date"},
    {PATHS[0]: ["007", 1.5, "2026-03-25"], PATHS[1]: ["120", 1200.25, "2026-01-02"]},
)


def join(data, paths, layout, known=None):
    table = joining.locate(list(grids.readings(data, layout.encoding)), Names(paths), layout)
    return joining.read(table, Names(paths), layout, known or {})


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
    "semicolons and decimal commas": EUROPEAN.encode(),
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
    joined = join(SAVED[saved], PATHS, Layout())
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
        join(text.encode(), PATHS, Layout())


def test_a_choice_settles_what_is_unclear():
    joined = join(
        b"File;Grain;Cut\na1.tif;1.250;01/02/2026", PATHS, Layout(decimal=",", dates="month-first")
    )
    assert joined.rows == {PATHS[0]: [1250, "2026-01-02"]}


def test_rows_that_name_no_one_image_are_listed():
    text = b"File,A\nx.tif,1\na/x.tif,2\nlost.tif,3\ny.tif,4\ny.tif,5\nz.tif,6\nZ.TIF,6"
    joined = join(text, ["a/x.tif", "b/x.tif", "y.tif", "z.tif"], Layout())
    assert joined.rows == {"a/x.tif": [2], "z.tif": [6]}
    assert [row for row, *_ in joined.unmatched] == [2, 4, 6]


def test_a_known_field_keeps_its_name_and_kind():
    joined = join(b"File,CODE\na1.tif,120", PATHS, Layout(), {"Code": joining.Known("text")})
    assert (joined.kinds, joined.rows) == ({"Code": "text"}, {PATHS[0]: ["120"]})


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Dąb", "cp1250"), ("Дуб", "cp1251"), ("ナラ", "cp932"), ("5 €", "cp1252")],
)
def test_a_code_page_is_asked_for_and_utf8_never_is(word, encoding):
    text = f"File,Wood\na1.tif,x {word}\n"
    with pytest.raises(TexsiteError, match="Choose its encoding"):
        join(text.encode(encoding), PATHS, Layout())
    assert grids.samples(text.encode(encoding))[encoding] == f"x {word}"
    for data in (text.encode(encoding), text.encode()):
        assert join(data, PATHS, Layout(encoding=encoding)).rows == {PATHS[0]: [f"x {word}"]}


def read_cell(heading, cell, **layout):
    text = f'Stock list,Spring range\nFile,{heading}\na1.tif,"{cell}"\n'
    joined = join(text.encode(), PATHS, Layout(**layout))
    return joined.kinds[heading], joined.rows[PATHS[0]][0], joined.symbols.get(heading, "")


@pytest.mark.parametrize(
    ("heading", "cell", "layout", "read"),
    [
        ("Date", "45292", {}, ("date", "2024-01-01", "")),
        ("Version", "10.11.12", {}, ("text", "10.11.12", "")),
        ("A", "Fri, 1 Mar 2024", {}, ("date", "2024-03-01", "")),
        ("Date", "1.2.10", {}, ("date", "2010-02-01", "")),
        ("Stock on hand", "45292", {}, ("number", 45292, "")),
        ("A", "45292", {"kinds": {"A": "date"}}, ("date", "2024-01-01", "")),
        ("A", "1st March 2024", {}, ("date", "2024-03-01", "")),
        ("A", "2 Marble 12", {}, ("text", "2 Marble 12", "")),
        ("A", "1.2.10", {}, ("text", "1.2.10", "")),
        ("A", "03.04.2026", {}, ("date", "2026-04-03", "")),
        ("A", "03.04.2026", {"dates": "month-first"}, ("date", "2026-03-04", "")),
        ("A", "24-03-15", {"dates": "year-first"}, ("date", "2024-03-15", "")),
        ("A", "25/03/65", {"century": "1900"}, ("date", "1965-03-25", "")),
        ("A", "12%", {}, ("number", 12, "%")),
        ("A", "$5.00", {}, ("number", 5, "$")),
        ("A", "5 nm", {}, ("number", 5, "nm")),
    ],
)
def test_cells(heading, cell, layout, read):
    assert read_cell(heading, cell, **layout) == read


@pytest.mark.parametrize(("cell", "cause"), [("24-03-15", "order"), ("25/03/65", "century")])
def test_short_years_are_asked_about(cell, cause):
    with pytest.raises(TexsiteError, match=f"Choose the {cause}"):
        read_cell("A", cell)


def merged_xlsx():
    book = Workbook()
    for row in (["File", "Wood", "Damp"], ["a1.tif", "Oak", 0.12], ["Å2.tif"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active["C2"].number_format = "0%"
    book.save(file := BytesIO())
    return file.getvalue()


def merged_xls():
    sheet = (book := xlwt.Workbook()).add_sheet("Stock")
    for *place, text in [(0, 0, "File"), (0, 1, "Wood"), (0, 2, "Damp"), (1, 0, "a1.tif")]:
        sheet.write(*place, text)
    sheet.write(2, 0, "Å2.tif")
    sheet.write_merge(1, 2, 1, 1, "Oak")
    sheet.write(1, 2, 0.12, xlwt.easyxf(num_format_str="0%"))
    book.save(file := BytesIO())
    return file.getvalue()


def merged_ods():
    def cell(text, about='o:value-type="string"'):
        return f"<t:table-cell {about}><x:p>{text}</x:p></t:table-cell>"

    merged = cell("Oak", 'o:value-type="string" t:number-rows-spanned="2"')
    rows = (
        cell("File") + cell("Wood") + cell("Damp"),
        cell("a1.tif") + merged + cell("12%", 'o:value-type="percentage" o:value="0.12"'),
        cell("Å2.tif") + "<t:covered-table-cell/>",
    )
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for short, name in {"o": "office", "t": "table", "x": "text"}.items()
    )
    table = "".join(f"<t:table-row>{row}</t:table-row>" for row in rows)
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f'<o:document-content {spaces}><o:body><o:spreadsheet><t:table t:name="Stock">{table}'
            "</t:table></o:spreadsheet></o:body></o:document-content>",
        )
    return file.getvalue()


@pytest.mark.parametrize("saved", [merged_xlsx, merged_xls, merged_ods])
def test_workbooks_keep_merged_cells_and_per_cents(saved):
    joined = join(saved(), PATHS, Layout())
    assert joined.rows == {PATHS[0]: ["Oak", 12], PATHS[1]: ["Oak", None]}
    assert joined.symbols == {"Damp": "%"}


def test_an_images_rows_fill_each_others_gaps_and_a_bare_number_gets_no_guessed_unit():
    text = "File,A,B,C\na1.tif,1,,5 nm\na1.tif,,2,\nÅ2.tif,3,4,2 mm\nb.tif,5,6,7\n"
    joined = join(text.encode(), [*PATHS, "b.tif"], Layout())
    assert joined.rows[PATHS[0]] == [1, 2, "5 nm"]
