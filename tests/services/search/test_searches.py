import shutil

import pytest
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.models import Search
from retrieval.services.catalogue import collections, images
from retrieval.services.indexing import feature_sets, indexes
from retrieval.services.search import examples, ranking, results, searches
from retrieval.services.search.search_requests import SearchRequest
from tests.samples import few_materials, hits, materials, paths

QUERY = materials()["oak/oak-09.jpg"]
OAKS = set(few_materials(["oak"]))


@pytest.fixture
def find(search):
    return lambda data=QUERY, **options: paths(search(data, **options))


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


def test_a_saved_search_keeps_its_order_and_loses_deleted_images(filled, search, add, finish):
    saved = search(QUERY)
    first, *rest = hits(saved)
    add({"new.jpg": QUERY})
    finish()
    images.delete(filled.images.filter(pk=first.image.pk))
    assert hits(saved) == [hit._replace(rank=hit.rank - 1) for hit in rest]
    assert results.hits(saved, 5, 2) == hits(saved)[4:6]
    assert results.hit_of_rank(saved, 1) == results.hit(saved, 2) == hits(saved)[0]


def test_a_stored_image_ranks_as_its_uploaded_file_does(filled, owner, search):
    path = "oak/oak-02.jpg"
    stored = searches.run(
        owner, SearchRequest([filled], [examples.of_image(filled.images.get(path=path))])
    )
    assert hits(stored) == hits(search(materials()[path]))


def test_only_named_searches_outlive_a_month(filled, search):
    named, _ = search(QUERY), search(QUERY)
    searches.rename(named, " Oak   for the hall ")
    Search.objects.update(created_at=timezone.now() - searches.RETENTION)
    searches.remove_old()
    assert Search.objects.get().name == "Oak for the hall"


@pytest.mark.parametrize("choice", [{"method": "magic"}, {"ranking": "magic"}])
def test_an_unknown_choice_is_refused(filled, find, choice):
    with pytest.raises(InvalidRequestError, match="magic"):
        find(**choice)


def test_images_indexed_while_a_search_runs_count_as_missed(filled, search, finish, monkeypatch):
    rank = ranking.rank

    def rank_and_then_index(*arguments):
        ranked = rank(*arguments)
        finish()
        return ranked

    monkeypatch.setattr(ranking, "rank", rank_and_then_index)
    found = search(materials()["oak/oak-09.jpg"], method="dtcwt-shape")
    assert (found.results, found.missed_count) == ([], filled.ready_count)
