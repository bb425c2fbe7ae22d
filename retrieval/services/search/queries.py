"""From a search request to a `Query`: its examples and marks, described."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging.windows import reductions
from retrieval.methods import Method, Query, Searcher, get_method, windows
from retrieval.models import Example, FeatureSet
from retrieval.services.indexing import features, indexes
from retrieval.services.search import examples
from retrieval.services.search.search_requests import Options, SearchRequest
from retrieval.texture.arrays import Floats

DETAILED_SIDE = 1024
"""A query of known scale is read this finely, to be found at a higher magnification too."""
Searchers = Mapping[FeatureSet, Searcher]
"""One for each collection that is searched."""


def searchers_of(sets: Iterable[FeatureSet], options: Options) -> Searchers:
    return {one: indexes.searcher(one, options.ranking) for one in sets}


def build(request: SearchRequest, searchers: Searchers) -> Query:
    method, (first, *others) = get_method(request.options.method), request.examples
    query = _describe(method, first, request.options, searchers)
    liked, disliked = _marked(request, searchers)
    if others:
        liked += list(method.describe([examples.read(one) for one in others]))
    length = query.features.shape[1]
    return replace(
        query,
        liked=np.array([row[:length] for row in liked]),
        disliked=np.array([row[:length] for row in disliked]),
        grain=_grain(first) if request.options.same_grain else None,
        colour=request.options.colour,
    )


def _describe(method: Method, example: Example, options: Options, searchers: Searchers) -> Query:
    """An example, at as many scales as the search needs."""
    has_scales = method.window_descriptor and any(s.has_spans() for s in searchers.values())
    pixel_size = example.pixel_size if options.same_scale and has_scales else None
    inside = _searches_inside(example, options, searchers, to_scale=bool(pixel_size))
    if pixel_size:
        detailed = examples.read(example, DETAILED_SIDE)
        scales = reductions(detailed, stretched=True)
        described, sides = windows.describe_scales(method, detailed, scales)
        return Query(described, inside=inside, spans=pixel_size * np.array(sides))
    picture, is_crop = examples.read(example), bool(example.crop)
    if inside or (is_crop and method.rescales_queries):
        scales = reductions(picture)
        if not is_crop and not options.inside and len(scales) > 2:
            # The finest, the coarsest and the whole serve an everyday search nearly as well.
            scales = [scales[0], scales[-1]]
        described, _ = windows.describe_scales(method, picture, scales)
        return Query(described, inside=inside, is_part=is_crop)
    return windows.describe_query(method, picture)


def _searches_inside(
    example: Example, options: Options, searchers: Searchers, to_scale: bool
) -> bool:
    side = max(searcher.windowed_side() for searcher in searchers.values())
    if not side:
        return False
    if options.inside is not None:
        return options.inside
    return to_scale or bool(example.crop) or examples.read(example).source.side <= side / 2


def _grain(example: Example) -> float:
    orientation = examples.read(example).grain.orientation
    if orientation is None:
        raise InvalidRequestError("The example has no clear grain direction to match.")
    return orientation


def _marked(request: SearchRequest, searchers: Searchers) -> tuple[list[Floats], list[Floats]]:
    """The features of the liked and of the disliked results that are still in the collections."""
    boxes = {mark.image: mark.box for mark in request.marks}
    liked_ids = {mark.image for mark in request.marks if mark.liked}
    liked: list[Floats] = []
    disliked: list[Floats] = []
    for feature_set in searchers if boxes else ():
        rows = features.of_matches(feature_set, boxes)
        for pk, vector in zip(rows.ids.tolist(), rows.vectors, strict=True):
            (liked if pk in liked_ids else disliked).append(vector)
    return liked, disliked
