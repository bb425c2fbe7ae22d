"""Metadata, physical scale and masks, as a search meets them."""

import pytest

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.models import Windows
from retrieval.services.catalogue import masks, metadata, sheets
from retrieval.services.catalogue.filters import Condition, Filters
from retrieval.services.indexing import features
from retrieval.services.search import results
from retrieval.sheets.layouts import Layout
from tests.micrographs import BAR, fei, grains, with_bar
from tests.samples import encode, few_materials, hits, materials, paths

OAK = materials()["oak/oak-09.jpg"]
SHEET = """File,Product,Price,Since
oak-01.jpg,007,9.5,2020-01-01
oak-02.jpg,007,10,2021-06-01
oak-03.jpg,=Élan,100,2022-01-01
brick-01.jpg,7,,
"""


@pytest.fixture
def load(owner):
    def load(collection, text):
        sheet = sheets.preview(collection, owner, "a.csv", text.encode(), Layout())
        return sheets.apply(sheet)

    return load


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (["product=007"], ["oak-01", "oak-02"]),
        (["Product=7"], ["brick-01"]),
        (["Product==Élan"], ["oak-03"]),
        (["Price>=9,6", "Price<=100"], ["oak-02", "oak-03"]),
        (["Since<2021-06-01"], ["oak-01"]),
    ],
)
def test_fields_filter_a_search(filled, load, search, tests, expected):
    assert load(filled, SHEET) == 4
    found = hits(search(OAK, filters=Filters(where=tuple(map(Condition.parse, tests)))))
    assert sorted(hit.image.name[:-4] for hit in found) == expected


@pytest.mark.parametrize(
    ("test", "cause"), [("Size=1", "no field"), ("Price>dear", "needs a number")]
)
def test_a_bad_condition_is_named(filled, load, search, test, cause):
    load(filled, SHEET)
    with pytest.raises(InvalidRequestError, match=cause):
        search(OAK, filters=Filters(where=(Condition.parse(test),)))


def test_a_product_appears_once_and_its_fields_are_exported(filled, load, search):
    load(filled, SHEET)
    load(filled, "file,PRICE\noak-03.jpg,80")
    found = hits(search(OAK, group_by="Product"))
    assert [hit.image.fields.get("Product") for hit in found].count("007") == 1
    assert len(found) == 11
    assert ",'=Élan,80,2022-01-01" in results.spreadsheet(found).decode()


def test_physical_size_decides_where_it_is_known(textured, search, load):
    # Grains of 20 µm seen closer, and grains of 80 µm that look just like the query's.
    lab = textured(
        {
            "same-closer.tif": fei(grains(20, 1), 1e-6),
            "coarse-afar.tif": fei(grains(10, 2), 8e-6),
            "coarse.tif": fei(grains(40, 3), 2e-6),
            "fine.png": encode(grains(5, 4)),
        }
    )
    query = fei(grains(10, 9), 2e-6)
    assert paths(search(query, among=[lab]))[0] == "same-closer.tif"
    assert paths(search(query, among=[lab], same_scale=False))[0] == "coarse-afar.tif"

    load(lab, "File,Pixel size (nm)\ncoarse-afar.tif,2000\nsame-closer.tif,8000")
    assert paths(search(query, among=[lab]))[0] == "coarse-afar.tif"
    metadata.remove_column(lab.columns.get())
    assert paths(search(query, among=[lab]))[0] == "same-closer.tif"


def test_a_masked_set_ranks_as_the_clean_one_does(textured, search, add, finish):
    levels = {f"{n}.png": grains(6 + n, n) for n in range(6)}
    clean = textured({name: encode(one) for name, one in levels.items()}, "Clean")
    *first, last = ({name: encode(with_bar(one, name))} for name, one in levels.items())
    barred = textured({k: v for file in first for k, v in file.items()}, "Barred")
    assert masks.save(barred.images.first(), "", [Box(0, 256, 256, BAR)]) == 5
    add(last, to=barred)
    finish()

    def stored(collection):
        return features.read(collection.feature_sets.get().features.order_by("image__path")).vectors

    assert (stored(barred) == stored(clean)).all()
    [best, *_] = hits(search(encode(with_bar(levels["2.png"], "another text")), among=[barred]))
    assert (best.image.path, best.score) == ("2.png", pytest.approx(1, abs=1e-3))


def test_a_folders_mask_spares_other_folders_and_keeps_windows_off_the_bar(textured, finish):
    lab = textured(
        {"sem/a.png": encode(with_bar(grains(9, side=560), "x")), **few_materials(cuts=1)}
    )
    assert masks.save(lab.images.get(path="sem/a.png"), "sem", [Box(0, 560, 560, BAR)]) == 1
    finish()
    boxes = features.read_windows(Windows.objects.all()).places["box"]
    assert (boxes[:, 1] + boxes[:, 3]).max() == 560
    assert masks.remove(lab.masks.get()) == 1
