import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.imaging import Box, Picture, windows
from retrieval.models import Windows
from retrieval.services.catalogue import collections, images, masks
from retrieval.services.indexing import feature_sets
from retrieval.services.search import comparisons, searches
from retrieval.services.search.search_requests import SearchRequest
from tests.micrographs import grains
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


def test_an_exact_cutout_is_found_where_it_was_cut(textured, search):
    # One texture all over, so that nothing but the very pixels can tell the place.
    fields = [grains(10, seed, 640) for seed in range(3)]
    walls = textured({f"{n}.png": encode(field) for n, field in enumerate(fields)})
    for number, x, y in [(0, 17, 402), (1, 333, 90), (2, 570, 291)]:
        best = hits(search(encode(fields[number][y : y + 64, x : x + 64]), among=[walls]))[0]
        assert best.image.path == f"{number}.png"
        assert best.box.holds(Box(x + 32, y + 32, 1, 1))


def test_a_mask_that_leaves_a_small_image_removes_its_windows(textured, finish):
    walls = textured({"a.png": encode(grains(10, 0, 640)[:, :512])})
    assert Windows.objects.exists()
    masks.save(walls.images.get(), "", [Box(0, 512, 512, 128)])
    assert feature_sets.progress(walls).is_busy
    finish()
    assert not Windows.objects.exists()


@pytest.mark.parametrize(
    ("size", "window"), [((3264, 2448), 128), ((7000, 4700), 256), ((11560, 11560), 512)]
)
def test_the_smallest_windows_are_as_documented(size, window):
    assert round(windows.SIDE * min(size) / windows.finest_side(*size)) == window


def test_windows_are_filtered_by_the_grain_that_the_page_shows(textured, search):
    light = np.linspace(0.6, 1, 600)
    walls = textured({f"{a}.png": encode(grating(a, 9, (140, 600)) * light) for a in (10, 42, 60)})
    saved = search(encode(grating(30, 9)), among=[walls], inside=True, same_grain=True)
    assert [comparisons.compare(saved, hit).turn for hit in hits(saved)] == [-12]
