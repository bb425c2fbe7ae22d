"""Agglomerative clustering of a scene, by Ward's criterion (1963).

All pairs of two million cells would not fit in memory. So a sample is clustered, its tree is cut
into at most 128 leaves, and every cell joins the nearest. Any number of classes is then a look-up.
"""

import heapq
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retrieval.partition.plans import MAX_CLUSTERS
from retrieval.partition.scene import Scene
from retrieval.texture.arrays import Bytes, Floats, Integers

SAMPLE, LEAVES = 4000, 128


class Tree(NamedTuple):
    leaves: Bytes
    """Each cell's leaf."""
    centres: Floats
    """(leaves, D), in the space of `Scene.points`."""
    classes: Bytes
    """Row k - 1 holds each leaf's class, from 1 to k. A class keeps its number as k grows."""
    heights: Floats
    """The Ward distance at which class 2, 3, ... splits off."""

    def splits(self) -> list[tuple[int, float]]:
        """For class 2, 3, ...: the class that it splits off from, and the height."""
        parents = (int(a[a != b][0]) for a, b in pairwise(self.classes))
        return list(zip(parents, self.heights.tolist(), strict=True))


def _grow_tree(scene: Scene) -> Tree:
    from scipy.cluster.hierarchy import fcluster, ward  # It loads slowly.

    valid = np.flatnonzero(scene.valid)
    chosen = np.random.default_rng(0).choice(valid, min(SAMPLE, len(valid)), replace=False)
    sample = scene.points(scene.features.reshape(len(scene.features), -1)[:, chosen].T)
    if len(sample) == 1:
        return Tree(np.zeros(scene.grid, np.uint8), sample, np.ones((1, 1), np.uint8), np.empty(0))
    merges = ward(sample)
    leaf_of = fcluster(merges, LEAVES, "maxclust") - 1
    members = np.unique(leaf_of, return_index=True)[1]
    centres = np.array([sample[leaf_of == leaf].mean(axis=0) for leaf in range(len(members))])
    rows = [np.ones(len(members), np.uint8)]
    for count in range(2, MAX_CLUSTERS + 1):
        groups = fcluster(merges, count, "maxclust")
        if groups.max() < count or count > len(members):  # The rest of the scene is all alike.
            break
        rows.append(_split(rows[-1], groups[members], np.bincount(groups)))
    heights = merges[::-1, 2][: len(rows) - 1]
    return Tree(nearest(scene, centres).astype(np.uint8), centres, np.array(rows), heights)


def load_tree(scene: Scene) -> Tree:
    """It is grown when it is first needed: most of a survey's images never need one."""
    if not all(map(scene.has, Tree._fields)):
        scene.save(**_grow_tree(scene)._asdict())
    return Tree(*map(scene.array, Tree._fields))


def nearest(scene: Scene, centres: Floats) -> Integers:
    """For each cell, which of the (N, D) centres is closest."""
    flat, centres = scene.features.reshape(len(scene.features), -1), centres.astype(np.float32)
    bias, found = np.square(centres).sum(axis=1) / 2, np.empty(flat.shape[1], np.int64)
    for start in range(0, len(found), 4096):
        part = slice(start, start + 4096)
        found[part] = (scene.points(flat[:, part].T) @ centres.T - bias).argmax(axis=1)
    return found.reshape(scene.grid)


def split_in_two(values: Floats) -> float:
    """Where Ward's clustering of single numbers makes its last cut.

    In one dimension it only ever merges sorted neighbours, so it needs no distance matrix.
    """
    ordered, counts = np.unique(values.astype(float), return_counts=True)
    if len(ordered) == 1:
        return float(ordered[0]) - 1e-3
    means, sizes = ordered.tolist(), counts.tolist()
    after, before = list(range(1, len(means) + 1)), list(range(-1, len(means)))

    def cost(left: int) -> float:
        right = after[left]
        return (means[left] - means[right]) ** 2 / (1 / sizes[left] + 1 / sizes[right])

    costs = [cost(left) for left in range(len(means) - 1)] + [-1.0]
    heap = sorted((value, left) for left, value in enumerate(costs[:-1]))
    while after[after[0]] < len(means):
        value, left = heapq.heappop(heap)
        if value != costs[left]:
            continue
        right = after[left]
        total = sizes[left] + sizes[right]
        means[left] += (means[right] - means[left]) * sizes[right] / total
        sizes[left], after[left], before[after[right]] = total, after[right], left
        costs[left] = costs[right] = -1.0
        for changed in (before[left], left):
            if changed >= 0 and after[changed] < len(means):
                costs[changed] = cost(changed)
                heapq.heappush(heap, (costs[changed], changed))
    return float(ordered[after[0] - 1 : after[0] + 1].mean())


def _split(classes: Bytes, groups: Integers, sizes: Integers) -> Bytes:
    """One class has become two groups. The smaller takes the next number."""
    parts = (np.unique(groups[classes == number]) for number in np.unique(classes))
    pair = next(part for part in parts if len(part) > 1)
    return np.where(groups == pair[sizes[pair].argmin()], classes.max() + 1, classes)
