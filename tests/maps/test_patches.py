from io import BytesIO

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from retrieval.maps import patches, polygons, runs
from retrieval.maps.class_map import ClassMap
from retrieval.maps.runs import Runs
from tests.maps.drawn import class_map, pixels

NOWHERE = np.empty(0, np.int64)
LABELS = arrays(
    np.uint8,
    array_shapes(min_dims=2, max_dims=2, max_side=14),
    elements=st.sampled_from([0, 1, 1, 2, 255]),
    fill=st.nothing(),
)


@given(LABELS)
def test_a_map_survives_encoding_and_saving(labels):
    class_map(labels, pixel_size=2.0).save(file := BytesIO())
    loaded = ClassMap.load(BytesIO(file.getvalue()))
    np.testing.assert_array_equal(pixels(loaded.runs), labels)
    np.testing.assert_array_equal(Runs.of(labels[:, None]).at(*np.indices(labels.shape)), labels)
    assert loaded.areas[0].square_metres == 4 * (labels == 0).sum()


@given(LABELS, st.booleans())
def test_patches_are_those_of_scikit_image(labels, diagonally):
    encoded = Runs.of([labels])
    found, sizes = patches.label(encoded, diagonally=diagonally)
    expected = label(labels, background=9, connectivity=1 + diagonally) - 1
    np.testing.assert_array_equal(np.repeat(found, np.diff(encoded.starts)), expected.ravel())
    np.testing.assert_array_equal(sizes, np.bincount(expected.ravel()))


@given(LABELS, st.integers(2, 30))
def test_the_sieve_leaves_small_patches_only_as_islands_and_large_ones_alone(labels, least):
    after = pixels(patches.sieve(Runs.of([labels]), least, 255, NOWHERE))

    def sizes(values):
        found = label(values.astype(int), background=-1, connectivity=1)
        return np.bincount(found.ravel())[found]

    np.testing.assert_array_equal(after == 255, labels == 255)
    assert (after == labels)[sizes(labels) >= least].all()
    assert (sizes(after) >= np.minimum(sizes(labels == 255), least)).all()


def test_a_small_patch_joins_its_largest_neighbour_unless_it_is_pinned():
    encoded = Runs.of([np.array([[1, 1, 1, 2, 3, 3, 3, 3, 2, 255]], np.uint8)])
    sieved = patches.sieve(encoded, 3, 255, np.array([8]))
    assert pixels(sieved).tolist() == [[1, 1, 1, 3, 3, 3, 3, 3, 2, 255]]


@pytest.mark.parametrize("most_runs", [polygons.MAX_RUNS, 3])
@given(labels=LABELS)
def test_polygons_cover_their_pixels_exactly_however_they_are_cut(labels, most_runs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "STRIP_PIXELS", 30)
        patch.setattr(polygons, "MAX_RUNS", most_runs)
        batches = list(polygons.trace(class_map(labels, pixel_size=3.0)))
    shapes, numbers, counts, sizes = map(np.concatenate, zip(*batches, strict=True))
    y, x = np.indices(labels.shape) + 0.5
    redrawn = sum(n * shapely.contains_xy(s, x, y) for s, n in zip(shapes, numbers, strict=True))
    np.testing.assert_array_equal(redrawn, labels % 255)
    assert shapely.is_valid(shapes).all()
    assert (counts.sum(), sizes.tolist()) == (np.count_nonzero(labels % 255), (9 * counts).tolist())
    if most_runs > labels.size:
        assert len(shapes) == label(labels % 255, connectivity=1).max()
