import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.imaging import Box, Picture, windows
from retrieval.models import Windows
from retrieval.services.catalogue import collections, images
from retrieval.services.indexing import feature_sets
from retrieval.services.search import comparisons, searches
from retrieval.services.search.search_requests import SearchRequest
from tests.samples import encode, few_materials, grating, hits, installed, materials, mosaics, paths
from tests.work import extract_one_batch

DENIM = materials()["denim/denim-07.jpg"]


def quarter(hit):
    return (hit.box.x + hit.box.width // 2) // 300, (hit.box.y + hit.box.height // 2) // 300


@pytest.fixture
def walls(textured):
    return textured(mosaics())


def test_a_turned_patch_is_found_in_its_place(walls, search):
    found = hits(search(DENIM, among=[walls]))
    assert [hit.image.path for hit in found] == ["one.jpg", "two.jpg"]
    assert quarter(found[0]) == (1, 0)
    assert quarter(hits(search(materials()["leather/leather-05.jpg"], among=[walls]))[0]) == (0, 1)


def test_a_large_query_is_compared_whole_unless_it_is_cropped(walls, search):
    data = mosaics()["two.jpg"]
    assert hits(search(data, among=[walls]))[0].box == (0, 0, 600, 600)
    assert quarter(hits(search(data, among=[walls], crop=Box(330, 330, 200, 200)))[0]) == (1, 1)
    assert not hits(search(DENIM, among=[walls], inside=False))[0].is_part


def test_small_images_compete_with_windows(textured, search):
    mixed = textured({"two.jpg": mosaics()["two.jpg"], **few_materials()})
    assert paths(search(DENIM, among=[mixed]))[0].startswith("denim/")
    assert paths(search(materials()["sand/sand-07.jpg"], among=[mixed]))[0] == "two.jpg"


def test_an_image_is_searchable_whole_before_its_windows(add, search):
    walls = collections.get_or_create("Walls")
    add(mosaics(), to=walls)
    extract_one_batch()
    walls.refresh_from_db()
    progress = feature_sets.progress(walls)
    assert (progress.left, progress.windows_left) == (0, 2)
    assert len(paths(search(DENIM, among=[walls]))) == 2


def test_a_deleted_image_takes_its_windows(walls, search):
    search(DENIM, among=[walls])
    images.delete(walls.images.filter(path="one.jpg"))
    assert paths(search(DENIM, among=[walls])) == ["two.jpg"]
    assert Windows.objects.count() == 1


def test_the_heat_map_glows_on_the_match_alone(walls, search):
    saved = search(DENIM, among=[walls])
    png = comparisons.heat(saved, hits(saved)[0].image)
    alpha = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)[..., 3]
    assert alpha[100, 300] > 150 > 50 > max(alpha[100, 80], alpha[320, 80], alpha[320, 320])


def test_a_marked_window_stands_for_its_part(walls, search, owner):
    first = search(DENIM, among=[walls])
    marked = SearchRequest.of(first).with_marks(first, [hits(first)[0].image.pk], [])
    refined = searches.run(owner, marked)
    assert quarter(hits(refined)[0]) == (1, 0)


def test_windows_know_their_own_grain(textured, search):
    halves = [grating(angle, shape=(300, 300)) for angle in (30, 120)]
    lines = textured({"lines.png": encode(np.hstack(halves))})
    for angle, side in ((30, 0), (120, 1)):
        [hit] = hits(search(encode(grating(angle)), among=[lines], same_grain=True))
        assert quarter(hit)[0] == side
    assert not hits(search(encode(grating(75)), among=[lines], same_grain=True))


def test_deep_finds_patches_too(add, finish, search):
    walls = collections.get_or_create("Walls", installed("deep").name)
    add(mosaics(), to=walls)
    finish()
    assert quarter(hits(search(DENIM, among=[walls]))[0]) == (1, 0)


@given(st.integers(64, 500_000), st.integers(513, 500_000))
def test_windows_are_bounded_and_lie_inside(width, height):
    scale = windows.finest_side(width, height) / min(width, height)
    shape = max(1, round(height * scale)), max(1, round(width * scale)), 3
    picture = Picture(np.zeros(shape, np.uint8), box=Box(0, 0, width, height))
    boxes = np.array([box for box, _ in windows.windows(picture)])
    assert 0 < len(boxes) <= 800
    assert (boxes[:, :2] + boxes[:, 2:] <= (width, height)).all()


def test_a_crop_finds_the_small_image_that_it_is_a_part_of(textured, search):
    cuts = few_materials(("brick", "denim", "oak", "moss", "linen", "herringbone"), 2)
    cloths = textured(cuts)
    found = paths(search(cuts["denim/denim-01.jpg"], among=[cloths], crop=Box(20, 20, 130, 130)))
    assert found[0].startswith("denim/")
