import numpy as np
import pytest
from scipy.spatial import distance
from scipy.stats import kurtosis, skew

from retrieval.texture import tiles
from retrieval.texture.edges import edge_image, gradient_vector_flow
from retrieval.texture.moments import contour_moments, invariant_moment
from tests.samples import noise

RADII = np.hypot(*(np.indices((100, 100)) - 49.5))


def test_the_edges_of_a_disk_lie_on_its_rim():
    edges = edge_image((RADII < 30).astype(np.float32))
    assert edges.sum() > 150
    assert np.abs(RADII[edges] - 30).max() < 1.5
    assert contour_moments(edges)[0] < 0.03


def test_the_flow_points_at_an_edge_from_afar():
    edge_map = np.zeros((40, 40), np.float32)
    edge_map[:, 20] = 1
    across, down = gradient_vector_flow(edge_map)[:, 20]
    assert (across[14:20] > 0).all()
    assert (across[21:27] < 0).all()
    assert not down.any()


def test_a_flat_plane_has_no_edges_and_zero_moments():
    assert not contour_moments(edge_image(np.full((50, 50), 0.3, np.float32))).any()
    assert invariant_moment(np.zeros((5, 5), np.float32)) == 0


def test_contour_moments_are_those_of_the_distances_at_any_size_and_turn():
    edges = noise(0, (30, 50)) > 240
    points = np.argwhere(edges)
    z = np.linalg.norm(points - points.mean(axis=0), axis=1)
    expected = [z.std() / z.mean(), skew(z), kurtosis(z, fisher=False)]
    larger = np.zeros((100, 160), bool)
    larger[5:95:3, 7:157:3] = edges
    for copy in (edges, np.rot90(larger)):
        assert contour_moments(copy)[:3] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("radius", [20, 45])
def test_hus_first_moment_of_any_disk(radius):
    assert invariant_moment((radius > RADII).astype("f4")) == pytest.approx(1 / 2 / np.pi, 1e-3)


def test_tiles_are_weighted_by_their_area():
    areas = [tile.size / (256 * 384) for tile in tiles.tiles(noise(0, (256, 384)))]
    assert areas == tiles.WEIGHTS.tolist() == [n / 16 for n in (1, 2, 1, 2, 4, 2, 1, 2, 1)]


@pytest.mark.parametrize("seed", range(5))
def test_matching_takes_the_closest_free_pair_first(seed):
    query, target = noise(seed, (2, 9, 40)) - 50
    query[:, 0] = target[:, 0] = 0
    gaps = distance.cdist(query, target, "canberra")
    expected = []
    for i, j in sorted(np.ndindex(9, 9), key=lambda pair: gaps[pair]):
        if all(i != a and j != b for a, b in expected):
            expected.append([i, j])

    pairs, total = tiles.match_tiles(query, target)

    assert pairs.tolist() == expected
    weighted = sum(gaps[i, j] * tiles.WEIGHTS[[i, j]].mean() for i, j in expected)
    assert total == pytest.approx(weighted, rel=1e-5)
