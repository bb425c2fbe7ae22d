from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import braycurtis

from retrieval.errors import InvalidRequestError
from retrieval.methods import get_method
from retrieval.partition import cells, drawing
from retrieval.partition.clustering import split_in_two
from retrieval.partition.methods import colour
from retrieval.partition.plans import Click, Plan, Style
from retrieval.partition.result import NO_DATA
from retrieval.partition.results import solve
from retrieval.partition.texture import reading
from retrieval.partition.training_sets import contribution, merged
from tests.rasters import (
    FOREST,
    LAKE,
    SAND,
    SHORE,
    WATER,
    clicked,
    geotiff,
    landscape,
    pixel_labels,
)
from tests.samples import encode, grating, installed, noise, picture


def at(labels, *places):
    return [labels[y, x] for x, y in places]


@pytest.mark.parametrize("method", ["texture", "deep", "colour", "colour-deep"])
def test_a_click_selects_its_cover_up_to_the_pixel(prepared, method):
    installed("deep" if "deep" in method else "texture")
    labels = pixel_labels(solve(prepared(geotiff(landscape()), method), clicked(SAND)))
    expected = np.ones_like(labels)
    expected[:, :SHORE] = expected[LAKE] = 0
    # The boundaries are 816 pixels long. Whole 8-pixel cells would get about 2,300 wrong.
    assert (labels != expected).sum() < 816


def test_texture_alone_tells_two_covers_apart(prepared):
    levels = np.hstack([128 + noise(0, (256, 256)) / 50, noise(1, (256, 256)) / 2 + 66])
    labels = pixel_labels(solve(prepared(encode(levels)), clicked((50, 50))))
    assert labels[:, :236].all()
    assert not labels[:, 276:].any()


def test_examples_add_and_counter_examples_remove(scene):
    def picks(plan):
        return at(pixel_labels(solve(scene, plan)), FOREST, SAND, WATER)

    assert picks(clicked(SAND, WATER)) == [0, 1, 1]
    assert picks(clicked(FOREST, SAND, against=[WATER])) == [1, 1, 0]
    assert picks(clicked(against=[WATER])) == [0, 0, 0]


def test_tightening_only_shrinks_the_selection(prepared):
    scene = prepared(geotiff((landscape() * np.linspace(0.3, 1, 603)[:, None]).astype(np.uint8)))
    loose, usual, tight = (solve(scene, clicked(FOREST, tightness=t)).labels for t in (-1, 0, 1))
    assert (loose >= usual).all()
    assert (usual >= tight).all()
    assert loose.sum() > tight.sum()


@pytest.mark.parametrize("most_cells", [cells.MAX_CELLS, 1000])
@pytest.mark.parametrize("method", ["texture", "colour"])
def test_blocks_leave_no_seams(prepared, monkeypatch, most_cells, method):
    monkeypatch.setattr(cells, "MAX_CELLS", most_cells)
    whole = prepared(geotiff(landscape()), method)
    monkeypatch.setattr(colour, "BLOCK", 128)
    monkeypatch.setattr(reading, "BLOCK", 128)
    pieced = prepared(geotiff(landscape()), method)
    np.testing.assert_allclose(pieced.features, whole.features, atol=1e-3)
    np.testing.assert_array_equal(pieced.pixel_counts, whole.pixel_counts)


def test_no_data_stays_out_of_the_stretch_the_features_and_the_classes(prepared):
    scenes = []
    for hole in (-9999, 1e30):
        samples = 1000 + landscape().astype(np.float32)
        samples[100:170, 200:333] = hole
        scenes.append(prepared(geotiff(samples, nodata=hole)))
    np.testing.assert_array_equal(scenes[0].features, scenes[1].features)
    result = solve(scenes[0], clicked(SAND))
    labels = pixel_labels(result)
    assert (labels[100:170, 200:333] == NO_DATA).all()
    assert (labels[90:180, 333:345] == 1).all()
    assert result.legend[0].share == pytest.approx((labels == 1).sum() / (labels != NO_DATA).sum())
    with pytest.raises(InvalidRequestError, match="no data at 210,110"):
        solve(scenes[0], clicked((210, 110)))


@pytest.mark.parametrize("method", ["texture", "radon-gabor"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (130, 129)])
def test_tiny_and_flat_images_are_covered_whole(prepared, method, shape):
    scene = prepared(encode(np.full(shape, 90.0)), method)
    for plan in (clicked((0, 0)), Plan("cluster", count=1)):
        assert pixel_labels(solve(scene, plan)).all()


def test_clusters_keep_their_numbers_names_and_merges(scene):
    two, three = (pixel_labels(solve(scene, Plan("cluster", count=k))) for k in (2, 3))
    forest, sand, water = at(three, FOREST, SAND, WATER)
    assert {forest, sand, water} == {1, 2, 3}
    assert (two == three)[three != 3].mean() > 0.99  # Borders are refitted.
    styles = {int(sand): Style("Open", "#123456"), int(water): Style(into=int(sand))}
    result = solve(scene, Plan("cluster", count=3, styles=styles))
    assert at(pixel_labels(result), SAND, WATER) == [sand, sand]
    assert ("Open", "#123456") in [(entry.name, entry.colour) for entry in result.legend]
    assert [len(result.legend), sum(e.share for e in result.legend)] == pytest.approx([2, 1])


def test_a_correction_moves_a_place_to_another_class(scene):
    [sand] = at(pixel_labels(solve(scene, Plan("cluster", count=3))), SAND)
    plan = Plan("cluster", count=3, corrections=(Click(*WATER, int(sand)),))
    assert at(pixel_labels(solve(scene, plan)), WATER, FOREST).count(sand) == 1


def test_a_saved_selection_keeps_its_threshold_where_its_cover_is_absent(scene, prepared):
    saved = solve(scene, clicked(SAND)).saved
    assert not solve(prepared(geotiff(landscape(1, shore=603))), Plan(), saved).labels.any()
    water = solve(prepared(geotiff(landscape(2))), clicked(WATER))
    with_water = merged(saved, contribution(water, clicked(WATER), "water"), {1: 1})
    labels = pixel_labels(solve(prepared(geotiff(landscape(3))), Plan(), with_water))
    assert at(labels, FOREST, SAND, WATER) == [0, 1, 1]


@given(st.integers(0, 1000), st.integers(2, 60))
def test_the_one_dimensional_split_is_wards(seed, count):
    values = np.random.default_rng(seed).random(count) ** 2
    groups = fcluster(ward(values[:, None]), 2, "maxclust")
    assert ((values > split_in_two(values)) == (groups == groups[values.argmax()])).all()


def test_the_papers_method_is_section_iv_d(prepared):
    periods = np.array([[6, 7, 20, 24], [22, 6.5, 8, 19]])
    tiles = [[grating(9 * p, p) + noise(int(p)) / 20 for p in row] for row in periods]
    result = solve(prepared(encode(np.block(tiles)), "radon-gabor"), clicked((10, 10)))

    gabor = get_method("radon-gabor").describe([picture(t) for row in tiles for t in row])[:, :48]
    groups = fcluster(ward([[1 - braycurtis(gabor[0], row)] for row in gabor]), 2, "maxclust")
    expected = (groups == groups[0]).reshape(2, 4)
    np.testing.assert_array_equal(pixel_labels(result), np.kron(expected, np.ones((128, 128))))


def test_an_overlay_is_registered_with_the_image_at_every_level(scene):
    result = solve(scene, clicked(SAND))
    for level in (0, 1):
        image = np.asarray(Image.open(BytesIO(drawing.image_tile(scene, level, 0, 0)[0])))
        overlay = Image.open(BytesIO(drawing.overlay_tile(result, level, 0, 0))).convert("RGBA")
        astray = (np.asarray(overlay)[..., 3] > 0) != (image[..., 0] > 130)
        assert astray.sum() < 816 / 2**level  # under one pixel along the boundaries
