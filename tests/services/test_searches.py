import shutil

import pytest

from retrieval.errors import InvalidRequestError
from retrieval.services import collections, feature_sets, images, indexes, searches
from retrieval.services.searches import Choice
from tests.samples import entry, few_materials, materials

QUERY = materials()["oak/oak-09.jpg"]
OAKS = set(few_materials(["oak"]))


@pytest.fixture
def find(owner, collection):
    def find(data=QUERY, **choice):
        search = searches.search_by_file(owner, collection, entry("q.jpg", data), Choice(**choice))
        return [hit.image.path for hit in searches.hits(owner, search, 0, 100)]

    return find


def test_the_same_surface_comes_first_at_any_rotation(filled, find):
    assert set(find()[:4]) == OAKS


def test_an_empty_collection_gives_no_results(find):
    assert find() == []


def test_copies_of_one_file_appear_once(filled, add, finish, find):
    add({"a.jpg": QUERY, "b.jpg": QUERY})
    finish()
    found = find()
    assert (found[0], len(found)) == ("a.jpg", 13)


def test_additions_and_deletions_show_without_a_new_snapshot(filled, add, finish, find):
    find()
    add({"new.jpg": QUERY})
    finish()
    images.delete(filled.images.filter(path__in=OAKS))
    found = find()
    assert (found[0], len(found)) == ("new.jpg", 9)


def test_another_methods_changes_do_not_touch_this_index(filled, finish):
    feature_sets.ensure(filled, "dtcwt-shape")
    finish()
    assert not len(indexes.searcher(feature_sets.ensure(filled), "").index.tail)


def test_other_collections_stay_out(filled, add, finish, find):
    add({"elsewhere.jpg": QUERY}, to=collections.get_or_create("Other"))
    finish()
    assert set(find()) == set(few_materials())


def test_a_deleted_index_is_rebuilt(filled, find, settings):
    before = find()
    shutil.rmtree(settings.INDEX_DIR)
    assert find() == before


def test_a_saved_search_keeps_its_order_and_loses_deleted_images(filled, owner, add, finish):
    search = searches.search_by_file(owner, filled, entry("q.jpg", QUERY), Choice())
    first, *rest = searches.hits(owner, search, 0, 100)
    add({"new.jpg": QUERY})
    finish()
    images.delete(filled.images.filter(pk=first.image.pk))
    assert searches.hits(owner, search, 0, 100) == rest


def test_a_stored_image_ranks_as_its_uploaded_file_does(filled, owner):
    path = "oak/oak-02.jpg"
    stored = searches.search_by_image(owner, filled.images.get(path=path), Choice())
    uploaded = searches.search_by_file(owner, filled, entry(path, materials()[path]), Choice())
    assert stored.results == uploaded.results


@pytest.mark.parametrize("choice", [{"method": "magic"}, {"ranking": "magic"}])
def test_an_unknown_choice_is_refused(filled, find, choice):
    with pytest.raises(InvalidRequestError, match="magic"):
        find(**choice)
