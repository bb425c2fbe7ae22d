"""The first 50 of a snapshot, beside a flat FAISS index of as many DINOv2-sized vectors."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks.report import race
from retrieval.index import Block, Index, snapshots
from retrieval.methods import Query
from retrieval.methods.graph import Cosine
from retrieval.texture.whitening import COMPONENTS

QUERIES, TOP = 20, 50
SHARES = {"": 1, ", a tenth allowed": 0.1, ", a thousandth allowed": 0.001}


def measure(folder: Path) -> Iterator[tuple[str, str]]:
    block, random = snapshots.load(folder, snapshots.newest(folder) or 0), np.random.default_rng(0)
    assert block
    ours, exact = Index(block), Index(Block(block.ids, block.groups, block.vectors, block.places))
    weights = np.repeat(np.float32([1, 0]), COMPONENTS + 1)  # type: ignore[arg-type]
    rows = block[random.integers(len(block), size=QUERIES)].vectors
    plain = [Query(row[None], row[None][:0], row[None][:0], weights=weights) for row in rows]
    peer, asked = faiss.IndexFlatIP(384), random.standard_normal((QUERIES, 1, 384), np.float32)
    peer.add(
        random.random((len(block), 384), np.float32)
    )  # Its time does not depend on the values.
    faiss.omp_set_num_threads(2)

    def search(index: Index, queries: list[Query]) -> list[Block]:
        return [Cosine("", "").nearest(query, index, TOP)[0] for query in queries]

    for label, share in SHARES.items():
        allowed = block.ids[random.random(len(block)) < share]
        queries = [query.only(allowed) if share < 1 else query for query in plain]
        runners = {
            "ours": partial(search, ours, queries),
            "peer": lambda: [peer.search(x, TOP) for x in asked],
        }
        times = race(runners, 3)  # type: ignore[arg-type]
        pairs = zip(search(ours, queries), search(exact, queries), strict=True)
        recall = np.mean([np.isin(true.ids, found.ids).mean() for found, true in pairs])
        figures = (
            f"{times['ours'] / QUERIES:.1f} ms, {times['peer'] / times['ours']:.0f}x, {recall:.1%}"
        )
        yield f"Top 50{label}: time, against the peer, of the exact answer", figures
