"""Putting first the very place that a query was cut from, if one of its best results holds it."""

import math

import numpy as np

from retrieval.imaging import Box, Picture, cutouts, windows
from retrieval.index.block import PLACE
from retrieval.methods.base import Ranked
from retrieval.models import Example, Image, Windows
from retrieval.services.indexing.window_extraction import windowed_box
from retrieval.services.search import examples
from retrieval.services.search.queries import Searchers

# These bound the time that a query pays for being no cut-out. Chosen with benchmarks.patches.
MAX_IMAGES = 20
MAX_OVERVIEW_PIXELS = 2_500_000


def origin_first(example: Example, ranked: Ranked, searchers: Searchers) -> Ranked:
    cutout, ids, pixels_read = examples.read(example), ranked.ids.tolist(), 0
    own = [example.image_id] if example.image_id in ids else []
    for pk in dict.fromkeys(own + ids[:MAX_IMAGES]):
        stored = Windows.objects.filter(image=pk, feature_set__in=searchers).exclude(overview=b"")
        for row in stored.select_related("image__original").defer("blob", "augmented"):
            if not _is_of_one_scale(example, row.image):
                continue
            overview = cutouts.decoded(bytes(row.overview))
            if window := _window_holding(cutout, row, overview):
                return _with_first(ranked, ids.index(pk), window)
            pixels_read += overview.size
        if pixels_read > MAX_OVERVIEW_PIXELS:
            break
    return ranked


def _is_of_one_scale(example: Example, image: Image) -> bool:
    sizes = example.pixel_size, image.pixel_size
    return not (sizes[0] and sizes[1]) or math.isclose(sizes[0], sizes[1], rel_tol=0.1)


def _window_holding(cutout: Picture, row: Windows, overview: np.ndarray) -> Box | None:
    shown = windowed_box(row.image)
    scale = windows.finest_side(*shown[2:]) / min(shown[2:])
    if not (place := cutouts.locate(cutout, overview, shown, scale)):
        return None

    def intersection_over_union(box: Box) -> float:
        common = (box.overlap(place) or Box(0, 0, 0, 0)).side ** 2
        return common / (box.side**2 + place.side**2 - common)

    boxes = np.frombuffer(row.places, PLACE)["box"].tolist()
    return max(row.image.original.box, *(Box(*box) for box in boxes), key=intersection_over_union)


def _with_first(ranked: Ranked, position: int, box: Box) -> Ranked:
    moved = ranked.subset(np.r_[position, :position, position + 1 : len(ranked.ids)])
    moved.boxes[0], moved.scores[0] = box, ranked.scores[0]
    return moved
