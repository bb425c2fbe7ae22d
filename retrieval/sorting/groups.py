"""Cutting pictures into groups of like texture, without labels.

Landmark pictures become points by their diffusion on the neighbour graph, and are clustered. Every
other picture follows its nearest landmark.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.sorting.neighbours import centres_of, nearest, spread
from retrieval.texture.arrays import Floats, Integers
from retrieval.texture.diffusion import diffusion
from retrieval.texture.whitening import SAME_VECTOR_COSINE, unit

LANDMARKS = 3000
MAX_GROUPS = 500
# Chosen on the labelled sets, with benchmarks.labelling.
ALPHA, PROFILE_POWER, VECTOR_WEIGHT = 0.95, 1 / 3, 0.45
AXES = 128
RESTARTS, MAX_RESTARTED_COUNT = 10, 40
"""With more groups than the second, no restart beat the start from Ward's tree."""
_GUESSES = np.unique(np.geomspace(2, 150, 40).astype(int))
_GUESS_SLACK = 0.97


@dataclass(frozen=True)
class Groups:
    """What is needed to cut some pictures into any number of groups."""

    landmarks: Integers
    """For each picture, the row of its nearest landmark."""
    points: Floats
    """A row for each landmark, along principal axes."""
    tree: Floats
    """Ward's linkage of the points, as SciPy gives it."""

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        """From two or more unit vectors."""
        from scipy.cluster.hierarchy import linkage
        from sklearn.utils.extmath import randomized_svd

        chosen = vectors[spread(len(vectors), LANDMARKS)]
        chosen = chosen[~np.tril(chosen @ chosen.T > SAME_VECTOR_COSINE, -1).any(axis=1)]
        if len(chosen) < 2:
            raise InvalidRequestError("Grouping needs two or more different images.")
        profiles = unit(diffusion(chosen, ALPHA) ** PROFILE_POWER)
        joined = np.hstack([unit(profiles - profiles.mean(axis=0)), VECTOR_WEIGHT * chosen])
        axes, lengths, _ = randomized_svd(
            joined - joined.mean(axis=0), min(AXES, len(chosen)), n_iter=2, random_state=0
        )
        landmarks = nearest(vectors, chosen, 1).rows[:, 0]
        return cls(landmarks, axes * lengths, linkage(axes * lengths, "ward"))

    @property
    def most(self) -> int:
        """The highest number of groups. Copies of a picture are never parted."""
        return min(len(self.points), MAX_GROUPS)

    def cut(self, count: int, edits: Iterable[tuple[int, ...]] = ()) -> Integers:
        """Each picture's group, numbered from 1 by falling size.

        An edit of one number splits that group, and its smaller part gets the next free number.
        An edit of several merges them under the lowest.
        """
        if not 1 <= count <= self.most:
            raise InvalidRequestError(f"These images can be cut into 1 to {self.most} groups.")
        starts = [self._ward(count)]
        if 1 < count <= MAX_RESTARTED_COUNT:
            starts += _seedings(self.points, count)
        groups = _by_size(_best_of(self.points, starts)[self.landmarks])
        for edit in edits:
            if not np.isin(edit, groups).all():
                raise InvalidRequestError("That group no longer exists.")
            if len(edit) == 1:
                self._split(groups, edit[0])
            else:
                groups[np.isin(groups, edit)] = min(edit)
        return groups

    def guess(self) -> int:
        """The lowest number of groups whose silhouette is nearly the best."""
        counts = _GUESSES[len(self.points) // 3 >= _GUESSES]
        # Two or three groups nearly always look well parted, and tell little.
        scores = [_silhouette(self.points, self._ward(n)) * (1 - 0.5 / n) for n in counts]
        good = counts[np.array(scores) >= _GUESS_SLACK * max(scores, default=0)]
        return min(int(good[0]) if len(good) else 2, self.most)

    def atypicality(self, groups: Integers) -> Floats:
        """How far each picture lies from the middle of its group."""
        pairs, pair_of = np.unique(groups * LANDMARKS + self.landmarks, return_inverse=True)
        own, points = pairs // LANDMARKS, self.points[pairs % LANDMARKS]
        return np.linalg.norm(points - centres_of(points, own)[own], axis=1)[pair_of]

    def _ward(self, count: int) -> Integers:
        from scipy.cluster.hierarchy import fcluster

        return np.asarray(fcluster(self.tree, count, "maxclust") - 1, np.int64)

    def _split(self, groups: Integers, number: int) -> None:
        members = np.flatnonzero(groups == number)
        own, landmark_of = np.unique(self.landmarks[members], return_inverse=True)
        if len(own) < 2:
            raise InvalidRequestError("The images of that group are too alike to split.")
        halves = _best_of(self.points[own], _seedings(self.points[own], 2))[landmark_of]
        groups[members[_by_size(halves) == 2]] = groups.max() + 1


def _best_of(points: Floats, starts: list[Integers]) -> Integers:
    """The tightest of the groupings that k-means reaches from each start."""

    def inertia(groups: Integers) -> float:
        return float(np.square(points - centres_of(points, groups)[groups]).sum())

    return min((_lloyd(points, start) for start in starts), key=inertia)


def _lloyd(points: Floats, groups: Integers) -> Integers:
    count = len(np.unique(groups))
    for _ in range(30):
        moved = _distances(points, centres_of(points, groups)).argmin(axis=1)
        if (moved == groups).all() or len(np.unique(moved)) != count:
            break
        groups = moved
    return groups


def _seedings(points: Floats, count: int) -> list[Integers]:
    from sklearn.cluster import kmeans_plusplus

    seeds = (kmeans_plusplus(points, count, random_state=n)[0] for n in range(RESTARTS))
    return [_distances(points, centres).argmin(axis=1) for centres in seeds]


def _silhouette(points: Floats, groups: Integers) -> float:
    """The simplified one, by distances to centres. A point's own centre is taken without it."""
    distances, own = _distances(points, centres_of(points, groups)), np.arange(len(points))
    sizes = np.bincount(groups)[groups]
    inner = distances[own, groups] * sizes / (sizes - 1).clip(1)
    distances[own, groups] = 1e9
    outer = distances.min(axis=1)
    return float(np.mean((sizes > 1) * (outer - inner) / np.maximum(inner, outer).clip(1e-9)))


def _distances(points: Floats, centres: Floats) -> Floats:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.sqrt((squares - 2 * points @ centres.T).clip(0))


def _by_size(groups: Integers) -> Integers:
    return np.argsort(-np.bincount(groups), kind="stable").argsort()[groups] + 1
