from collections import Counter

import numpy as np
import pytest

from retrieval.maps import sampling
from retrieval.maps.accuracy import Check, estimate
from retrieval.maps.assessments import Coverage, assess
from retrieval.maps.legends import MapClass
from tests.maps.drawn import class_map

A, B, C = (MapClass(id, id, "#000000") for id in "abc")


def checks(counts, names):
    cells = np.ndenumerate(counts)
    return [Check(names[i], names[i], names[j]) for (i, j), count in cells for _ in range(count)]


def test_the_worked_example_of_olofsson_and_others():
    """Section 5 of the paper: its Table 8, and the estimates in its text."""
    counts = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    names = ["deforestation", "gain", "forest", "non-forest"]
    hectares = dict(zip(names, (18_000, 13_500, 288_000, 580_500), strict=True))
    found = estimate(checks(counts, names), hectares, names)
    assert found.counts == counts
    areas = [[21_158, 6158], [11_686, 3756], [285_770, 15_510], [581_386, 16_282]]
    assert (900_000 * np.array(found.shares)).round().tolist() == areas
    assert np.round(found.overall, 2).tolist() == [0.95, 0.02]
    users = [[0.88, 0.07], [0.73, 0.10], [0.93, 0.04], [0.96, 0.02]]
    assert np.round(found.users, 2).tolist() == users
    assert [round(one.value, 2) for one in found.producers] == [0.75, 0.85, 0.93, 0.96]
    assert np.round(found.proportions[0], 4).tolist() == [0.0176, 0, 0.0013, 0.0011]


def test_producers_margins_follow_the_papers_equation_7():
    counts, pixels = np.array([[40, 7, 3], [5, 60, 10], [2, 4, 30]]), np.array([100, 700, 200])
    found = estimate(checks(counts, "abc"), dict(zip("abc", pixels, strict=True)), "abc")
    rates = counts / counts.sum(axis=1, keepdims=True)
    variances = pixels[:, None] ** 2 * rates * (1 - rates) / (counts.sum(axis=1)[:, None] - 1)
    for j, (value, margin) in enumerate(found.producers):
        own, others = variances[j, j], variances[:, j].sum() - variances[j, j]
        variance = ((1 - value) ** 2 * own + value**2 * others) / (pixels @ rates[:, j]) ** 2
        assert margin == pytest.approx(1.96 * variance**0.5)


def test_a_sample_without_errors_claims_no_certainty():
    found = estimate(checks([[50, 0], [0, 50]], "ab"), {"a": 90, "b": 10}, "ab")
    assert found.overall == pytest.approx((1, 1.96 * 0.9 / 50))
    assert found.shares[0] == pytest.approx((0.9, 1.96 * 0.9 / 50))
    assert found.users[1] == pytest.approx((1, 1.96 / 50))


def test_a_sample_still_weighs_by_its_own_strata_after_the_map_has_changed():
    sample = [Check("a", "a", "a")] * 10 + [Check("b", "a", "b")] * 10
    found = estimate(sample, {"a": 90, "b": 10}, "ab")
    assert (found.overall.value, found.users[1]) == (pytest.approx(0.9), None)


def test_painted_ground_is_added_as_known_and_a_rare_class_without_points_as_mapped():
    unpainted = {"a": 60, "b": 40, "c": 1}
    coverage = Coverage(unpainted, unpainted, {"b": 7})
    found = assess(checks([[3, 3], [0, 4]], "ab"), [coverage], [A, B, C])
    assert [one.value for one in found.adjusted] == pytest.approx([30, 77, 1])
    assert (found.mapped, found.lacking) == ([60, 47, 1], [C])
    assert assess(checks([[3, 3]], "ab"), [coverage], [A, B, C]).accuracy is None


def test_a_class_without_points_that_has_grown_is_not_counted_twice():
    sample = [Check("a", "a", "a")] * 70 + [Check("a", "b", "b")] * 30
    found = assess(sample, [Coverage({"a": 98, "b": 2}, {"a": 68.6, "b": 31.4}, {})], [A, B])
    assert [one.value for one in found.adjusted] == pytest.approx([68.6, 31.4])


def test_a_sample_falls_on_its_classes_and_on_each_map_by_its_ground():
    labels = np.full((50, 80), 255)
    labels[:, :40], labels[10:13, 60] = 1, 2
    reservoir = sampling.Reservoir(900, np.random.default_rng(0))
    for size in (1.0, 2.0):
        reservoir.add(size, class_map(labels, pixel_size=size))
    places = reservoir.draw({"1": 900, "2": 50})
    assert all(str(labels[place.y, place.x]) == place.stratum for place in places)
    assert len({place[1:4] for place in places}) == 906
    counts = Counter(place.source for place in places if place.stratum == "1")
    assert counts[2.0] / 900 == pytest.approx(0.8, abs=0.04)


def test_every_class_gets_points_and_the_total_is_kept():
    counts = sampling.allocate(300, {"a": 1e6, "b": 1e5, "c": 1})
    assert sum(counts.values()) == 300
    assert counts["a"] > counts["b"] > counts["c"] >= 20
