import math

import numpy as np
import pytest
import shapely
from rasterio import Affine
from scipy.spatial.distance import pdist

from retrieval.errors import InvalidRequestError
from retrieval.maps import particles, sizes
from tests.maps.drawn import class_map, drawn, ellipse, rectangle

ELL = shapely.Polygon([(40, 40), (160, 40), (160, 90), (90, 90), (90, 160), (40, 160)])
SHAPES = {
    "small disc": (ellipse(30, 30), 1, None),
    "disc": (ellipse(120, 120), 1, None),
    "ellipse": (ellipse(120, 40, 30), 3, 30),
    "upright ellipse": (ellipse(80, 40, 90), 2, 90),
    "square": (rectangle(40, 40), 1, None),
    "turned square": (rectangle(80, 80, 22), 1, None),
    "bar": (rectangle(120, 30, 125), 4, 125),
    "diagonal bar": (rectangle(150, 60, 45), 2.5, 45),
    "ell": (ELL, None, None),
}


def measure(labels, place=(), pixel_size=None, **options):
    return particles.measure(class_map(labels, *place, pixel_size=pixel_size), 1, **options)


def feret(shape):
    corners = shapely.get_coordinates(shape.convex_hull)
    angles = np.radians(np.arange(0, 180, 0.1))
    return pdist(corners).max(), np.ptp(corners @ [np.cos(angles), np.sin(angles)], axis=0).min()


@pytest.mark.parametrize(("shape", "aspect", "degrees"), SHAPES.values(), ids=SHAPES)
def test_a_drawn_shape_is_measured_to_within_two_per_cent(shape, aspect, degrees):
    found = measure(drawn(shape), pixel_size=1e-6)
    expected = {
        "area": shape.area * 1e-12,
        "diameter": math.sqrt(4 * shape.area / math.pi) * 1e-6,
        "feret_max": feret(shape)[0] * 1e-6,
        "feret_min": feret(shape)[1] * 1e-6,
        "perimeter": shape.length * 1e-6,
        "circularity": 4 * math.pi * shape.area / shape.length**2,
    } | ({"aspect_ratio": aspect} if aspect else {})
    measured = {name: getattr(found, name).item() for name in expected}
    assert measured == pytest.approx(expected, rel=0.02, abs=0)
    assert (found.x[0], found.y[0]) == pytest.approx(shape.centroid.coords[0], abs=0.2)
    assert degrees is None or found.orientation[0] == pytest.approx(degrees, abs=0.5)


def test_oblong_pixels_are_measured_as_on_the_ground():
    in_degrees = "EPSG:4326", Affine(1e-5, 0, 10, 0, -1e-5, 60)  # 0.558 m by 1.114 m
    found = measure(drawn(ellipse(100 / 0.558, 100 / 1.114)), in_degrees)
    lengths = [found.diameter[0], found.feret_max[0], found.feret_min[0]]
    assert lengths == pytest.approx([100] * 3, rel=0.02)
    assert (found.aspect_ratio[0], found.circularity[0]) == pytest.approx((1, 1), rel=0.02)


def test_touching_particles_are_split_at_their_necks_and_single_ones_are_not():
    chain = (
        ellipse(40, 40, at=(40, 40)),
        ellipse(40, 40, at=(78.5, 45)),
        ellipse(24, 24, at=(109, 52)),
    )
    ring = ellipse(50, 50, at=(150, 150)) - ellipse(20, 20, at=(150, 150))
    labels = drawn(*chain, ring, ellipse(100, 20, 33, at=(60, 140)))
    assert len(measure(labels).area) == 3
    found = measure(labels, split=True)
    assert found.pixels.sum() == labels.sum()
    assert sorted(found.diameter) == pytest.approx([24, 40, 40, 2000**0.5, 2100**0.5], rel=0.02)


def test_what_the_edge_or_missing_data_cuts_is_counted_apart_and_specks_are_not_counted():
    labels = drawn(*(ellipse(20, 20, at=(x, 50)) for x in (5, 50, 100, 150)), ellipse(2, 2))
    labels[:, 155:] = labels[50, 50] = 255
    found = measure(labels)
    assert found.is_cut[found.x.argsort()].tolist() == [True, False, False, True]
    assert (sizes.of(found).count, sizes.of(found).cut) == (2, 2)
    assert len(measure(labels, min_pixels=1).area) == 5


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("labels", [[[0]], [[1]], [[1, 1, 1]], np.eye(5)])
def test_nothing_a_dot_and_a_line_have_finite_measures(labels, split):
    found = measure(labels, split=split, min_pixels=1)
    assert found.pixels.sum() == np.sum(labels)
    assert np.isfinite(np.array(found, float)).all()


def test_a_cluster_too_large_to_split_is_refused(monkeypatch):
    monkeypatch.setattr(particles, "MAX_SPLIT_PIXELS", 1000)
    with pytest.raises(InvalidRequestError, match="without splitting"):
        measure(drawn(ellipse(50, 50)), split=True)


def test_percentiles_by_number_and_by_area_pool_over_images():
    parts = [sizes.Sizes(1, {1.0: 8, 10.0: 1}, 9, 9), sizes.Sizes(2, {1.0: 1, 2.0: 10}, 22, 11)]
    both = sizes.pooled(parts)
    assert (both.count, both.cut, both.aspect_ratio) == (20, 3, 31 / 20)
    assert (both.percentiles(), both.percentiles_by_area()) == ([1, 2, 2], [2, 10, 10])
    assert sum(count for _, _, count in both.histogram()) == 20
