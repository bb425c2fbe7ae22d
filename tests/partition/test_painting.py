from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from retrieval.errors import InvalidRequestError
from retrieval.imaging import open_raster
from retrieval.imaging.raster import Rendering
from retrieval.maps import particles
from retrieval.partition import cells, drawing, training_sets
from retrieval.partition.plans import Plan, Settings, Stroke, Style
from retrieval.partition.preparing import prepare
from retrieval.partition.result import NO_DATA
from retrieval.partition.results import solve
from retrieval.partition.suggestions import next_places
from tests.maps.drawn import drawn, ellipse
from tests.rasters import (
    FOREST,
    SAND,
    THREE_STROKES,
    WATER,
    clicked,
    covers,
    geotiff,
    landscape,
    painted,
    pixel_labels,
    stroke,
)
from tests.samples import encode


def grain(seed, across, down, shape=(256, 384)):
    """Blurred noise. Every grain has the same histogram, so only texture tells them apart."""
    noise = np.random.default_rng(seed).normal(size=shape)
    ranks = cv2.GaussianBlur(noise, (0, 0), across, sigmaY=down).ravel().argsort().argsort()
    return (255 * ranks / ranks.size).reshape(shape)


def test_three_strokes_give_borders_right_to_the_pixel(scene):
    result = solve(scene, painted(*THREE_STROKES))
    labels = pixel_labels(result)
    assert (labels != covers()).sum() < 816 / 2  # The borders are 816 pixels long.
    areas = [entry.pixels for entry in result.legend]
    assert areas == np.bincount(labels.ravel())[1:].tolist()


def test_strokes_clusters_and_a_click_all_see_texture_alone(prepared):
    truth = np.repeat([[1, 2, 3]], 128, axis=1).repeat(256, axis=0)
    grains = [grain(0, 1, 1), grain(1, 2.5, 0.6), grain(2, 0.6, 2.5)]
    scene = prepared(encode(np.choose(truth - 1, grains)))
    strokes = (stroke(n, (128 * n - 84, 100)) for n in (1, 2, 3))
    assert (pixel_labels(solve(scene, painted(*strokes))) != truth).mean() < 0.05
    clusters = pixel_labels(solve(scene, Plan("cluster", count=3)))
    assert (clusters != clusters[128, [64, 192, 320]][truth - 1]).mean() < 0.05
    assert (pixel_labels(solve(scene, clicked((190, 128)))) != (truth == 2)).mean() < 0.05


def test_precipitates_a_few_pixels_wide_survive(prepared):
    random, specks = np.random.default_rng(0), np.zeros((300, 300), np.uint8)
    centres = np.mgrid[15:290:20, 15:290:20].reshape(2, -1).T + random.integers(-3, 4, (196, 2))
    for x, y in centres.tolist():
        cv2.circle(specks, (x, y), 2, 1, -1)
    scene = prepared(encode(90 + 70 * specks + random.normal(0, 8, specks.shape)))
    dabs = (Stroke(2, ((x + 0.5, y + 0.5),), 4) for x, y in centres[::17].tolist())
    matrix = (stroke(1, (20, y), 200, 3) for y in (45, 125, 205))
    labels = pixel_labels(solve(scene, painted(*matrix, *dabs)))
    assert (labels[centres[:, 1], centres[:, 0]] == 2).mean() > 0.95
    assert (labels == 2).sum() < 2 * specks.sum()


@pytest.mark.parametrize(("blur", "noise"), [(0.01, 0), (1, 10)])
def test_flat_particles_keep_their_size(prepared, blur, noise):
    discs = drawn(ellipse(80, 80, at=(60.3, 60.6)), ellipse(50, 50, at=(150.2, 140.7)))
    soft = cv2.GaussianBlur(60 + 130.0 * discs, (0, 0), blur)
    scene = prepared(encode(soft + np.random.default_rng(0).normal(0, noise, soft.shape)))
    for plan in (painted(stroke(1, (40, 60)), stroke(2, (20, 150))), Plan("cluster", count=2)):
        class_map = solve(scene, plan).class_map()
        found = particles.measure(class_map, class_map.at(*np.full((2, 1), 60))[0])
        assert found.area == pytest.approx(np.pi * np.square([40, 25]), rel=0.02)
    assert (pixel_labels(solve(scene, clicked((60, 60)))) != discs).mean() < 0.005


def test_crowded_particles_are_no_texture_and_two_weaves_are_no_particles(prepared):
    y, x = np.mgrid[:384, :384]
    dots = ((x % 12 - 5) ** 2 + (y % 12 - 5) ** 2 < 17) & (x > 11)
    clusters = pixel_labels(solve(prepared(encode(60 + 130 * dots)), Plan("cluster", count=2)))
    assert ((clusters == 2) != dots).mean() < 0.05
    weaves = np.where(x < 192, x, y) // 4 % 2
    clusters = pixel_labels(solve(prepared(encode(60 + 130 * weaves)), Plan("cluster", count=2)))
    assert ((clusters == clusters[100, 50]) != (x < 192)).mean() < 0.1


@pytest.mark.parametrize("most_cells", [cells.MAX_CELLS, 1000])
def test_a_painted_pixel_keeps_its_class_until_it_is_erased(prepared, monkeypatch, most_cells):
    monkeypatch.setattr(cells, "MAX_CELLS", most_cells)
    scene = prepared(geotiff(landscape()))
    line = Stroke(3, ((20, 301), (90, 301), (90, 302), (20, 302)))
    assert (pixel_labels(solve(scene, painted(*THREE_STROKES, line)))[301, 20:90] == 3).all()
    erased = painted(*THREE_STROKES, line, stroke(0, (20, 301), 70, 9))
    plain = pixel_labels(solve(scene, painted(*THREE_STROKES)))
    np.testing.assert_array_equal(pixel_labels(solve(scene, erased)), plain)


def test_no_strokes_give_no_map_and_one_class_fills_it(scene):
    blank = solve(scene, painted(classes={4: Style("Rock")}))
    assert [(entry.name, entry.pixels) for entry in blank.legend] == [("Rock", 0)]
    assert not next_places(blank)
    without_classes = drawing.overlay_tile(solve(scene, painted()), 0, 0, 0)
    assert Image.open(BytesIO(without_classes)).convert("RGBA").getbbox() is None
    assert (pixel_labels(solve(scene, painted(stroke(7, SAND)))) == 7).all()


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (3, 700)])
def test_tiny_and_flat_images_can_be_painted(prepared, shape):
    scene = prepared(encode(np.full(shape, 90.0)))
    result = solve(scene, painted(stroke(1, (0, 0), 0, 2), stroke(2, (8, 1), 0, 2)))
    assert pixel_labels(result).all()
    assert all(x < shape[1] and y < shape[0] for x, y in next_places(result))


def test_the_next_place_is_the_cover_that_nobody_has_painted(prepared):
    pixels = landscape()
    pixels[203:301, 397:502] = pixels[203:301, 397:502] * 0.0 + (
        pixels[:98, :105] / 2 + (105, 95, 70)
    )
    result = solve(prepared(geotiff(pixels)), painted(*THREE_STROKES[:2]))
    x, y = next_places(result)[0]
    assert covers()[y, x] == 3
    tile = Image.open(BytesIO(drawing.overlay_tile(result, 0, 0, 0, heat=True))).convert("RGBA")
    assert tile.getpixel((x, y))[3] > 100 > tile.getpixel(SAND)[3]


def test_painting_starts_as_the_clustering_and_a_correction_teaches_everywhere(prepared):
    pixels = landscape()
    pixels[30:90, 480:560] = pixels[WATER[::-1]]
    scene, start = prepared(geotiff(pixels)), Settings("cluster", count=2)
    clusters = pixel_labels(solve(scene, Plan("cluster", count=2)))
    np.testing.assert_array_equal(pixel_labels(solve(scene, painted(start=start))), clusters)
    labels = pixel_labels(solve(scene, painted(stroke(3, WATER), start=start)))
    assert labels[60, 520] == 3
    assert [labels[y, x] for x, y in (SAND, FOREST)] == [clusters[y, x] for x, y in (SAND, FOREST)]


def test_painting_goes_on_from_a_selection(scene):
    result = solve(scene, painted(stroke(1, WATER), start=Settings(clicks=clicked(SAND).clicks)))
    assert [entry.name for entry in result.legend] == ["Selected", "Other"]
    assert (pixel_labels(result) != np.where(covers() == 2, 2, 1)).mean() < 0.02


def test_a_set_from_two_images_classifies_a_third(scene, prepared):
    def saved(scene, source, names, *strokes):
        plan = painted(*strokes, classes={n: Style(name) for n, name in enumerate(names, 1)})
        return training_sets.contribution(solve(scene, plan), plan, source)

    first = saved(scene, "a", ["Sand", "Forest"], *THREE_STROKES[:2])
    other = prepared(geotiff(landscape(1)))
    both = training_sets.merged(
        first, saved(other, "b", ["Water", "sand"], stroke(1, WATER), stroke(2, SAND)), {}
    )
    assert [style.name for style in both.styles.values()] == ["Sand", "Forest", "Water"]
    assert len({style.colour for style in both.styles.values()}) == 3
    assert (
        pixel_labels(solve(prepared(geotiff(landscape(2))), painted(), both)) != covers()
    ).mean() < 0.02
    all_forest = prepared(geotiff(landscape(3, shore=603)[:200]))
    assert (pixel_labels(solve(all_forest, painted(), both)) == 2).mean() > 0.99


@pytest.mark.parametrize(("brighter", "border"), [(60, 150), (-40, 250), (0, 250)])
def test_a_set_follows_a_micrographs_brightness_and_not_its_shares(prepared, brighter, border):
    def micrograph(level, border):
        noise = np.random.default_rng(border).normal(0, 4, (200, 300))
        return prepared(encode(level + 30 * (np.arange(300) >= border) + noise))

    saved = solve(micrograph(100, 60), painted(stroke(1, (5, 50)), stroke(2, (200, 50)))).saved
    labels = pixel_labels(solve(micrograph(100 + brighter, border), painted(), saved))
    assert (labels != 1 + (np.arange(300) >= border)).mean() < 0.03


def test_a_band_that_is_not_shown_tells_classes_apart(prepared):
    samples = np.random.default_rng(0).normal(2000, 60, (200, 300, 5))
    samples[:, 150:, 4] += 1500
    scene = prepared(geotiff(samples.astype(np.uint16)), rendering=Rendering((3, 2, 1)))
    right = np.broadcast_to(np.arange(300) >= 150, (200, 300))
    for plan, expected in (
        (painted(stroke(1, (30, 50)), stroke(2, (200, 150))), right + 1),
        (clicked((220, 100)), right),
    ):
        assert (pixel_labels(solve(scene, plan)) != expected).mean() < 0.05


def test_an_ignored_bar_is_no_class_and_no_part_of_a_share(tmp_path):
    results = []
    for shade in (1, 255):
        pixels = landscape()
        pixels[369:] = shade
        (folder := tmp_path / str(shade)).mkdir()
        with open_raster(BytesIO(geotiff(pixels)), ignore=[(0, 0.9, 1, 1)]) as raster:
            results.append(
                solve(prepare(raster, folder), painted(*THREE_STROKES, stroke(3, (9, 390))))
            )
    labels = pixel_labels(results[0])
    np.testing.assert_array_equal(labels, pixel_labels(results[1]))
    assert (labels[369:] == NO_DATA).all()
    assert (labels[:369] != covers()[:369]).mean() < 0.005
    assert sum(entry.pixels for entry in results[0].legend) == 369 * 603


def test_a_method_without_texture_features_refuses_strokes(prepared):
    with pytest.raises(InvalidRequestError, match="cannot be painted"):
        solve(prepared(geotiff(landscape()), "colour"), painted(*THREE_STROKES))
