from datetime import date, timedelta

import pytest

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.services.catalogue import browsing, images, tags
from retrieval.services.catalogue.filters import Condition, Filters
from retrieval.services.search import comparisons, ranking, searches
from retrieval.services.search.search_requests import SearchRequest
from tests.samples import encode, few_materials, grating, hits, materials, noise, paths

OAK, BRICK = materials()["oak/oak-09.jpg"], materials()["brick/brick-09.jpg"]
KINDS = ("brick", "denim", "oak", "moss", "sand")


def kinds(search, count):
    return {path.split("/")[0] for path in paths(search)[:count]}


@pytest.fixture(params=["radon-gabor", "texture"])
def cloths(request, textured, collection, add, finish):
    if request.param == "texture":
        return textured(few_materials(KINDS))
    add(few_materials(KINDS))
    finish()
    return collection


def test_several_examples_find_each_of_their_kinds(cloths, search):
    assert kinds(search(OAK, BRICK, among=[cloths]), 8) == {"oak", "brick"}


def test_marks_pull_and_push(cloths, search, owner):
    first = search(OAK, among=[cloths])
    ids = {hit.image.path: hit.image.pk for hit in hits(first)}
    rival = paths(first)[4]
    wanted = paths(first)[-1]
    marked = SearchRequest.of(first).with_marks(first, [ids[wanted]], [ids[rival]])
    refined = searches.run(owner, marked)
    assert kinds(refined, 8) == {"oak", wanted.split("/")[0]}
    assert rival not in paths(refined)


def test_a_new_crop_drops_the_marks(filled, search):
    first = search(OAK)
    marked = SearchRequest.of(first).with_marks(first, [first.results[0][0]], [])
    assert marked.with_crop(None).marks
    assert not marked.with_crop(Box(0, 0, 99, 99)).marks


def test_a_search_counts_what_it_compared_and_says_what_it_left_out(filled, textured, search):
    other = textured(few_materials(["moss"]), "Other")
    key = other.columns.create(name="Wood", kind="text").key
    other.images.filter(path__endswith="1.jpg").update(metadata={key: "Ébène"})
    filters = Filters(where=(Condition("wood", "=", "ébène"),))
    saved = search(OAK, among=[filled, other], filters=filters)
    assert (saved.searched_count, paths(saved)) == (1, ["moss/moss-01.jpg"])
    assert saved.notes == ["“Samples” was left out, since it has no field “wood”."]
    [note] = search(OAK, among=[filled, other]).notes
    assert "“Samples” was searched with Texture, not with its own Radon-Gabor" in note


def test_one_of_many_collections_can_fill_the_results(textured, search, monkeypatch):
    monkeypatch.setattr(searches, "MAX_RESULTS", 8)
    monkeypatch.setattr(ranking, "MIN_POOLED", 1)
    among = [textured(few_materials([kind], 8 if kind == "oak" else 2), kind) for kind in KINDS[:4]]
    assert sum(path.startswith("oak") for path in paths(search(OAK, among=among))) > 4


def test_only_results_can_be_marked(filled, search):
    first = search(OAK)
    with pytest.raises(InvalidRequestError, match="own results"):
        SearchRequest.of(first).with_marks(first, [10**9], [])


def test_a_filtered_search_is_not_cut_short(filled, search, monkeypatch):
    monkeypatch.setattr(searches, "MAX_RESULTS", 4)
    assert set(paths(search(OAK, filters=Filters(folder="denim")))) == set(few_materials(["denim"]))


def test_each_filter(collection, add, finish, search):
    names = ["Ål/Één.png", "Ål/sub/b.png", "ål/c.png", "Ålesund/100%.png"]
    add({name: encode(noise(n)) for n, name in enumerate(names)})
    finish()
    tags.add(collection.images.filter(path=names[1]), "Hall,  Second  Floor")
    tomorrow = date.today() + timedelta(days=1)
    for filters, expected in [
        (Filters(folder="ÅL/"), names[:3]),
        (Filters(name="éÉn"), names[:1]),
        (Filters(name="%"), names[3:]),
        (Filters(tag="second floor"), names[1:2]),
        (Filters(since=date.min, until=date.max), names),
        (Filters(since=tomorrow + timedelta(days=1)), []),
    ]:
        assert set(paths(search(OAK, filters=filters))) == set(expected)


def test_collections_are_ranked_as_one(textured, search):
    # By its own calibration, the nearest image of a narrow collection always looks close.
    narrow = textured(few_materials(["denim"], 6), "Narrow")
    wide = textured(few_materials(("oak", "brick", "moss")), "Wide")
    assert kinds(search(OAK, among=[narrow, wide]), 4) == {"oak"}
    assert kinds(search(materials()["denim/denim-11.jpg"], among=[narrow, wide]), 6) == {"denim"}


def test_the_same_grain_can_be_required(collection, add, finish, search):
    add({f"{angle}.png": encode(grating(angle)) for angle in (0, 10, 60, 90, 172)})
    finish()
    found = paths(search(encode(grating(2)), same_grain=True))
    assert set(found) == {"0.png", "10.png", "172.png"}
    with pytest.raises(InvalidRequestError, match="no clear grain"):
        search(encode(0 * noise()), same_grain=True)


def test_the_turn_that_lines_a_match_up(collection, add, finish, search):
    add({"a.png": encode(grating(170))})
    finish()
    saved = search(encode(grating(20)))
    assert comparisons.compare(saved, hits(saved)[0]).turn == pytest.approx(30, abs=1)


@pytest.mark.parametrize("order", browsing.ORDERS)
def test_browsing_visits_every_image_in_order_despite_deletions(filled, order):
    seen, cursor = [], browsing.Cursor()
    while cursor is not None:
        page, cursor = browsing.page(filled.images.all(), order, cursor, 5)
        seen += page
        images.delete(filled.images.filter(pk=page[-1].pk))
    _, column, descending = browsing.ORDERS[order]
    values = [getattr(image, column) for image in seen]
    assert len(set(seen)) == 12
    assert values == sorted(values, reverse=descending)
