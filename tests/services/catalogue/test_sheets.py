"""Importing a second sheet loses nothing that its preview did not name."""

import pytest
from django.urls import reverse

from retrieval.errors import InvalidRequestError
from retrieval.services.catalogue import sheets
from retrieval.services.catalogue.sheets import Choices
from retrieval.sheets.layouts import Layout

FIRST = "File,Code,Pixel size (nm)\noak-01.jpg,a,5\noak-02.jpg,b,6\n"


@pytest.fixture
def preview(filled, owner):
    def preview(text):
        return sheets.preview(filled, owner, "a.csv", text.encode(), Layout())

    sheets.apply(preview(FIRST))
    return preview


def oaks(collection):
    return list(collection.images.filter(path__startswith="oak").order_by("path")[:3])


@pytest.mark.parametrize(("clear", "kind", "left"), [(False, "kept", "b"), (True, "cleared", None)])
def test_an_empty_cell_erases_only_when_asked(preview, filled, clear, kind, left):
    sheet = preview("File,Code\noak-01.jpg,z\noak-02.jpg,\noak-03.jpg,c\n")
    outcome = sheets.outcome(sheet, Choices(clear_empty=clear))
    assert outcome.counts == {"replaced": 1, kind: 1, "added": 1}
    assert outcome.losses[0] == ("replaced", "oak/oak-01.jpg", "Code", "a", "z")
    sheets.apply(sheet, Choices(clear_empty=clear))
    assert [image.fields.get("Code") for image in oaks(filled)] == ["z", left, "c"]


def test_a_new_pixel_size_column_leaves_other_images_scales(preview, filled):
    sheet = preview("File,GSD (mm)\noak-02.jpg,2\noak-03.jpg,3\n")
    assert sheets.outcome(sheet, sheets.likely_choices(sheet)).counts["rescaled"] == 2
    sheets.apply(sheet)
    sheets.apply(preview("File,Code\noak-01.jpg,x\noak-02.jpg,y\n"))
    assert [image.pixel_size for image in oaks(filled)] == pytest.approx([5e-9, 2e-3, 3e-3])


def test_an_import_that_would_now_replace_more_is_shown_again(preview, filled, as_owner):
    sheet = preview("File,Code\noak-03.jpg,mine\n")
    url = f"/sheets/{sheet.pk}/"
    seen = as_owner.get(url).context["outcome"].digest
    sheets.apply(preview("File,Code\noak-03.jpg,newer\n"))
    again = as_owner.post(url, {"seen": seen})
    assert "1 value will be replaced" in again.text
    assert oaks(filled)[2].fields == {"Code": "newer"}
    as_owner.post(url, {"seen": again.context["outcome"].digest})
    assert oaks(filled)[2].fields == {"Code": "mine"}


def test_a_kind_is_changed_later_or_not_at_all(preview, filled, as_owner):
    sheets.apply(preview("File,Grain\noak-01.jpg,5 nm\noak-02.jpg,lost\noak-03.jpg,n/a\n"))
    column = filled.columns.get(name="Grain")
    url = reverse("field-kind", args=[filled.pk, column.pk])
    assert "oak/oak-02.jpg" in as_owner.post(url, {"kind": "number"}, follow=True).text
    assert [image.fields["Grain"] for image in oaks(filled)] == ["5 nm", "lost", "n/a"]
    sheets.apply(preview("File,Grain\noak-02.jpg,0.25 µm\n"))
    as_owner.post(url, {"kind": "number"})
    assert [image.fields.get("Grain") for image in oaks(filled)] == [5, 250, None]


def test_a_first_import_of_blanks_decides_no_kind(preview, filled):
    sheets.apply(preview("File,Code,Grain\noak-01.jpg,a,n/a\n"))
    sheets.apply(preview("File,Grain\noak-01.jpg,4\n"))
    assert filled.columns.get(name="Grain").kind == "number"


def test_a_columns_own_unit_gives_the_pixel_size(preview, filled):
    sheet = preview("File,Step\noak-03.jpg,5 nm\n")
    with pytest.raises(InvalidRequestError, match="is in nm"):
        sheets.apply(sheet, Choices("Step", "mm"))
    sheets.apply(sheet, Choices("Step"))
    assert oaks(filled)[2].pixel_size == pytest.approx(5e-9)


def test_a_second_tab_imports_nothing_that_it_has_not_shown(preview, filled, as_owner):
    sheet = preview("File,Lot\noak-03.jpg,1.10\n")
    url = f"/sheets/{sheet.pk}/"
    seen = as_owner.get(url).context["outcome"].digest
    as_owner.post(url, {"kind Lot": "text", "read_again": ""})
    assert "Lot (number)" in as_owner.post(url, {"seen": seen}, follow=True).text
    assert not oaks(filled)[2].fields
