"""Growing a collection to any size, with real rows and features that are spread like real ones.

Describing a million pictures would take half an hour. So twelve cuts of each source picture are
described, and each further row is a random blend of three cuts of one source, moved by the
difference between two cuts of another. The further rows have no files.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from benchmarks.site import Site
from benchmarks.speed import pictures
from retrieval.imaging import Picture
from retrieval.methods import get_method
from retrieval.methods.windows import describe_windows
from retrieval.texture.arrays import Floats

CUTS, REAL, LARGE_SIDE = 12, 1600, 640
ONE_LARGE_IN = 50
MAX_SIZE = {"texture": 10**7, "radon-gabor": 10**7, "dtcwt-shape": 100_000}
_STEP = 10_000


def start(site: Site, data: Path, methods: Iterable[str] = MAX_SIZE) -> None:
    """Real images first, which calibrate the methods."""
    small = pictures.folder_of(site.folder / "real/small", pictures.jpegs(data, REAL - 12, 3))
    pictures.folder_of(site.folder / "real/large", pictures.jpegs(data, 12, 4, (LARGE_SIDE,) * 2))
    for method in methods:
        site.run("ingest", small.parent, "--collection", "large", "--method", method)


def grow(site: Site, data: Path, size: int) -> None:
    random = np.random.default_rng(size)
    with closing(sqlite3.connect(site.database)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        [(count, last)] = database.execute("SELECT count(*), max(id) FROM retrieval_image")
        [(last_original,)] = database.execute("SELECT max(id) FROM retrieval_original")
        if size > MAX_SIZE["dtcwt-shape"]:
            _drop_method(database, "dtcwt-shape")
        first = max(last, last_original) + 1
        for low in range(first, first + size - count, _STEP):
            _add(database, data, range(low, min(low + _STEP, first + size - count)), random)
        database.execute(
            "UPDATE retrieval_collection SET revision = revision + 1, ready_count = ?",
            [max(size, count)],
        )
        added = max(size - count, 0)
        database.execute(
            "UPDATE retrieval_featureset SET size = size + ?1, tail_size = tail_size + ?1", [added]
        )
        database.execute("UPDATE retrieval_indexupdate SET state = 'waiting'")
    # This saves the indexes.
    site.run("ingest", site.folder / "real/large/0.jpg", "--collection", "large")


def _drop_method(database: sqlite3.Connection, method: str) -> None:
    for (pk,) in database.execute(
        "SELECT id FROM retrieval_featureset WHERE method = ?", [method]
    ).fetchall():
        for table, column in (
            ("feature", "feature_set_id"),
            ("calibration", "feature_set_id"),
            ("indexupdate", "feature_set_id"),
            ("featureset", "id"),
        ):
            database.execute(f"DELETE FROM retrieval_{table} WHERE {column} = {pk}")


def _add(database: sqlite3.Connection, data: Path, ids: range, random: np.random.Generator) -> None:
    database.executemany(
        "INSERT INTO retrieval_original "
        "(id, sha256, size, format, width, height, used_at, scale_source) "
        "VALUES (?1, ?2, 20000, 'JPEG', ?3, ?3, '2030-01-01', '')",
        [(pk, random.bytes(32).hex(), 256 if pk % ONE_LARGE_IN else LARGE_SIDE) for pk in ids],
    )
    database.executemany(
        """INSERT INTO retrieval_image (
            id, original_id, collection_id, path, search_path, created_at, state, error, file,
            stamp, mask, metadata, extras, sidecar_stamp, omissions, lines_up_with_successor,
            rose, orientation, directionality, regularity, coarseness
        ) VALUES (
            ?1, ?1, 1, ?2, ?2, datetime(), 'ready', '', x'', '', '[]', '{}', '{}', '', '{}', 0,
            (SELECT rose FROM retrieval_image WHERE id = 1), 180 * ?3, ?4, ?5, ?6
        )""",
        [(pk, f"{pk % 10}/{pk % 1000}/{pk}.jpg", *random.random(4).tolist()) for pk in ids],
    )
    for key, method in database.execute("SELECT id, method FROM retrieval_featureset").fetchall():
        blended = _blends(_cuts(data, method), len(ids), random)
        database.executemany(
            "INSERT INTO retrieval_feature (feature_set_id, image_id, pixel_hash, blob) "
            f"VALUES ({key}, ?1, ?1 + {2**60}, ?2)",
            zip(ids, map(bytes, blended), strict=True),
        )
        if method == "texture":
            places, cuts = _window_places(), _cuts(data, method)
            database.executemany(
                "INSERT INTO retrieval_windows "
                "(feature_set_id, image_id, pixel_hash, places, blob, overview) "
                f"VALUES ({key}, ?1, ?1 + {2**60}, ?2, ?3, x'')",
                [
                    (
                        pk,
                        places.tobytes(),
                        _blends(cuts, len(places), random, kinds=3).astype("<f2").tobytes(),
                    )
                    for pk in ids
                    if pk % ONE_LARGE_IN == 0
                ],
            )


@cache
def _window_places() -> np.ndarray:
    return describe_windows(
        get_method("texture"), Picture(np.zeros((LARGE_SIDE, LARGE_SIDE, 3), np.uint8))
    ).places


def _blends(cuts: Floats, count: int, random: np.random.Generator, kinds: int = 0) -> Floats:
    """`count` rows from (sources, cuts, D), drawn from all sources or from so many `kinds`."""
    own = random.choice(random.integers(len(cuts), size=kinds or count), count)
    other, picks = random.integers(len(cuts), size=count), random.integers(CUTS, size=(5, count))
    weights = random.dirichlet([0.5] * 3, count).T[..., None].astype(np.float32)
    rows = sum(weight * cuts[own, pick] for weight, pick in zip(weights, picks, strict=False))
    moved = rows + np.float32(0.5) * (cuts[other, picks[3]] - cuts[other, picks[4]])
    return np.clip(moved, cuts[:50].min(axis=(0, 1)).clip(max=0) * 9, None).astype("<f4")


@cache
def _cuts(data: Path, method: str) -> Floats:
    step = 1 if method == "texture" else 8
    pool = pictures.sources(data)[::step]
    with Pool(2) as workers:
        return np.array(
            workers.starmap(_describe, [(method, *pair) for pair in enumerate(pool)], 20)
        )


def _describe(method: str, seed: int, source: np.ndarray) -> Floats:
    random = np.random.default_rng(seed)
    return get_method(method).describe(
        [pictures.cut(source, (192, 192), random) for _ in range(CUTS)]
    )
