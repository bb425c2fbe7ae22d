import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.index import Block, Index, snapshots
from retrieval.methods import Query, Searcher
from retrieval.methods.graph import Cosine
from retrieval.texture.whitening import unit

ROW = st.tuples(st.integers(0, 12), st.integers(0, 6))
ROWS = st.dictionaries(st.integers(0, 30), ROW)


def block(rows):
    """From {id: (group, score)}."""
    table = np.array([(pk, *row) for pk, row in rows.items()], np.int64).reshape(-1, 3)
    return Block.of(table[:, 2:].astype(np.float32), table[:, 0], table[:, 1])


@given(ROWS, st.lists(st.dictionaries(st.integers(0, 30), st.none() | ROW)), st.integers(1, 15))
def test_it_answers_like_sorting_the_current_rows(rows, updates, count):
    index = Index(block(rows))
    for update in updates:
        index = index.updated(list(update), block({k: v for k, v in update.items() if v}))
        rows = {pk: row for pk, row in (rows | update).items() if row}
    firsts = {}
    for pk in sorted(rows, key=lambda pk: (-rows[pk][1], pk)):
        firsts.setdefault(rows[pk][0], pk)

    found, scores = index.nearest(lambda rows: rows.vectors[:, 0].copy(), count)

    assert found.ids.tolist() == list(firsts.values())[:count]
    assert scores.tolist() == [rows[pk][1] for pk in found.ids]
    assert len(index) == len(rows)


def test_a_new_snapshot_replaces_the_old(tmp_path):
    snapshots.save(tmp_path, 9, [block({1: (1, 5)})])
    snapshots.save(tmp_path, 10, [block({1: (1, 6)}), block({2: (7, 8)})])
    loaded = snapshots.load(tmp_path, snapshots.newest(tmp_path))
    assert (loaded.groups.tolist(), loaded.vectors.tolist()) == ([1, 7], [[6], [8]])
    assert [path.name for path in tmp_path.iterdir()] == ["10"]


@pytest.mark.parametrize("name", ["vectors", "ids", "checksums"])
def test_a_truncated_snapshot_is_discarded(tmp_path, name):
    snapshots.save(tmp_path, 1, [block({1: (1, 5), 2: (2, 6)})])
    path = tmp_path / "1" / name
    path.write_bytes(path.read_bytes()[:-4])
    assert snapshots.load(tmp_path, 1) is None
    assert snapshots.newest(tmp_path) is None


@pytest.mark.parametrize("share", [1, 0.3, 0.001])
def test_a_coded_snapshot_answers_like_an_exact_scan(tmp_path, share):
    random = np.random.default_rng(0)
    centres = random.standard_normal((50, 42), np.float32)
    vectors = unit(
        centres[random.integers(0, 50, 70_000)] + random.standard_normal((70_000, 42), "f4")
    )
    rows = Block.of(vectors)
    snapshots.save(tmp_path, 1, [rows[:1500], rows[1500:]], coded=True)
    coded = snapshots.load(tmp_path, 1)
    assert coded.quantised
    query = Query.of(vectors[7]).only(np.flatnonzero(random.random(len(rows)) < share))
    ours, exact = (
        Searcher(Cosine("", ""), {}, Index(block).updated([7], rows[:0])).search(query, 50)
        for block in (coded, rows)
    )
    assert ours.ids.tolist() == exact.ids.tolist()
    assert len(ours.ids) == 50
    assert query.among[ours.ids].all()
