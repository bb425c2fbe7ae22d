import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from retrieval.errors import InvalidRequestError
from retrieval.imaging import read_picture
from retrieval.methods import get_method
from retrieval.sorting import classifier, groups, neighbours
from retrieval.sorting.atlas import Atlas
from retrieval.sorting.classifier import classify, cross_validate
from retrieval.sorting.embedding import vectors_of
from retrieval.sorting.groups import Groups
from retrieval.texture.whitening import unit
from tests.samples import real_data


def blobs(sizes, noise=0.12, seed=0):
    """Unit vectors about a random centre for each class, and their classes."""
    random, classes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    centres = unit(random.normal(size=(len(sizes), 40)))
    return unit(centres[classes] + random.normal(0, noise, (len(classes), 40))).astype(
        "f4"
    ), classes


def firsts(classes, count=3):
    return np.concatenate([np.flatnonzero(classes == one)[:count] for one in np.unique(classes)])


def test_three_examples_label_an_uneven_batch():
    vectors, classes = blobs([600, 40, 6, 4, 4, 4, 4, 4], noise=0.1)
    known = firsts(classes)
    found = classify(vectors[known], classes[known], np.delete(vectors, known, axis=0))
    assert (found.labels == np.delete(classes, known)).all()
    assert (classes[known][found.nearest[:, 0]] == found.labels).all()
    assert (found.runners_up != found.labels).all()
    assert found.unfamiliar.mean() < 0.05


@pytest.mark.parametrize("strangers", [1, 30])
def test_what_is_like_no_class_is_unfamiliar_and_never_sure(strangers):
    vectors, classes = blobs([30, 30, 30, strangers], noise=0.08)
    known = firsts(classes[:90])
    found = classify(vectors[known], classes[known], np.delete(vectors, known, axis=0))
    assert (found.unfamiliar == (np.delete(classes, known) == 3)).all()
    assert not found.sure[-strangers:].any()


def test_labels_follow_a_class_to_where_another_example_is_nearer():
    """Two parallel arcs, with their examples at opposite ends."""
    angles, sides = np.tile(np.linspace(0, 1.2, 80), 2), np.repeat([0.15, -0.15], 80)
    vectors = unit(np.column_stack([np.cos(angles), np.sin(angles), sides])).astype("f4")
    classes, known = np.repeat([0, 1], 80), np.array([0, 15, 30, 129, 144, 159])
    plain = classes[known][(vectors @ vectors[known].T).argmax(axis=1)]
    along_graph = classify(vectors[known], classes[known], vectors).labels
    assert (plain == classes).mean() < 0.8 < (along_graph == classes).mean()


def test_a_large_job_is_cut_into_parts_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(classifier, "MAX_BATCH", 40)
    monkeypatch.setattr(classifier, "MAX_EXAMPLES", 40)
    vectors, classes = blobs([100, 100, 100])
    found = classify(vectors[::2], classes[::2] * 5, vectors[1::2])
    assert (found.labels == classes[1::2] * 5).all()
    assert (found.nearest[:, 0] == (vectors[1::2] @ vectors[::2].T).argmax(axis=1)).all()


def test_one_class_is_refused():
    vectors, classes = blobs([4])
    with pytest.raises(InvalidRequestError, match="two or more classes"):
        classify(vectors, classes, vectors)


def test_a_mislabelled_example_is_found_though_it_has_a_copy():
    vectors, truth = blobs([8, 8, 8])
    pictures = np.array([*range(24), 0])
    given = truth[pictures]
    given[[0, 24]] = 2
    found = cross_validate(vectors[pictures], given, pictures, vectors[:0])
    assert (found.labels == truth[pictures]).all()
    assert not np.isin(found.nearest[0], [0, 24]).any()


@pytest.mark.parametrize("landmarks", [3000, 100])
def test_groups_find_the_classes_and_their_number(monkeypatch, landmarks):
    monkeypatch.setattr(groups, "LANDMARKS", landmarks)
    vectors, classes = blobs([40, 90, 50, 60, 70])
    found = Groups.of(vectors)
    assert found.guess() == 5
    assert (found.cut(5) == np.array([5, 1, 4, 3, 2])[classes]).all()


def test_a_split_undoes_a_merge():
    found = Groups.of(blobs([40, 30, 20])[0])
    assert np.bincount(found.cut(3, [(2, 3)])).tolist() == [0, 40, 50]
    assert adjusted_rand_score(found.cut(3), found.cut(3, [(2, 3), (2,)])) == 1
    with pytest.raises(InvalidRequestError, match="no longer exists"):
        found.cut(3, [(2, 3), (3,)])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(st.integers(0, 5), max_size=12), st.data())
def test_any_small_pile_with_copies_can_be_cut_and_labelled(pictures, data):
    vectors = blobs([3, 3])[0][pictures := [*pictures, 0, 5]]
    atlas = Atlas.from_bytes(Atlas.of(np.arange(len(vectors)), vectors).to_bytes())
    assert ((atlas.places >= 0) & (atlas.places <= 1)).all()
    assert 1 <= atlas.guess <= atlas.groups.most == len(set(pictures))
    count = data.draw(st.integers(1, atlas.groups.most))
    cut = atlas.groups.cut(count)
    assert set(cut) == set(range(1, count + 1))
    assert len(set(zip(pictures, cut, strict=True))) == len(set(pictures))
    found = classify(vectors, np.arange(len(vectors)) % 2, vectors[:1])
    assert 0 <= found.novelty[0] <= 1
    assert 0.5 <= found.confidence[0] <= 1


def test_the_map_keeps_classes_together_and_a_stranger_is_an_outlier():
    vectors, classes = blobs([50, 50, 50, 1], noise=0.08)
    atlas = Atlas.of(np.arange(151), vectors)
    distances = np.linalg.norm(atlas.places[:150, None] - atlas.places[:150], axis=2)
    assert (classes[distances.argsort()[:, :10]] == classes[:150, None]).mean() > 0.99
    assert atlas.outliers[150]
    assert atlas.outliers.sum() < 4


def test_the_approximate_graph_has_nearly_all_true_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "_CELL_SIZE", 30)
    vectors, _ = blobs([60] * 25)
    exact, found = neighbours.nearest(vectors, vectors, 6).rows[:, 1:], neighbours.graph(vectors, 5)
    assert (found.rows == exact).mean() > 0.97


def test_materials_that_the_library_lacks_are_seldom_called_sure():
    folders = sorted(real_data("labelled/kth-tips").iterdir())[1:8]
    pictures = [read_picture(path) for one in folders for path in sorted(one.iterdir())[::6]]
    vectors, classes = vectors_of(get_method("texture"), pictures), np.repeat(np.arange(7), 14)
    known = np.flatnonzero((classes % 2 == 0) & (np.arange(98) % 14 % 5 == 0))
    found = classify(vectors[known], classes[known], np.delete(vectors, known, axis=0))
    assert found.sure.sum() > 15
    assert found.sure[np.delete(classes, known) % 2 == 1].mean() < 0.1
