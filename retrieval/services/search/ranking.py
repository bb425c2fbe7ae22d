"""From a `Query` to `Ranked` images: filtering, merging collections, and grouping."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import batched, chain

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from retrieval.index import Block
from retrieval.methods import Query, Searcher
from retrieval.methods.base import Ranked
from retrieval.models import Collection, FeatureSet, Image
from retrieval.services.catalogue.filters import Filters
from retrieval.services.catalogue.metadata import column_named
from retrieval.services.indexing import features
from retrieval.services.search import origins
from retrieval.services.search.queries import Searchers
from retrieval.services.search.search_requests import SearchRequest
from retrieval.texture.arrays import Integers

MIN_POOLED = 300
"""When several collections are searched, each adds at least this many results to one pool."""
MAX_CALIBRATIONS = 4
"""The pool is scored under the calibrations of at most this many collections, the largest."""
GROUPED_RESULTS = 5000
"""Grouping by a field looks at this many of the best results."""


Queries = Mapping[FeatureSet, Query]
"""For each collection, the query with that collection's images filtered."""


def filtered(query: Query, filters: Filters, searchers: Searchers) -> Queries:
    if not filters:
        return dict.fromkeys(searchers, query)
    queries = {}
    for feature_set in searchers:
        # Missing images are in no index, and without that condition fewer columns are read.
        images = Image.with_missing.filter(collection=feature_set.collection)
        queries[feature_set] = query.only(_ids_of(filters.apply(images, feature_set.collection)))
    return queries


def rank(request: SearchRequest, queries: Queries, searchers: Searchers, count: int) -> Ranked:
    options, (first_set, query) = request.options, next(iter(queries.items()))
    disliked = [mark.image for mark in request.marks if not mark.liked]
    wanted = (max(count, GROUPED_RESULTS) if options.group_by else count) + len(disliked)
    if query.inside:
        wanted = max(wanted, origins.MAX_IMAGES)
    if len(searchers) == 1:
        ranked = searchers[first_set].search(query, wanted)
    else:
        ranked = _pooled(queries, searchers, wanted)
    if query.inside and not query.is_refined and query.grain is None:
        ranked = origins.origin_first(request.examples[0], ranked, searchers)
    ranked = ranked.subset(~np.isin(ranked.ids, disliked))
    if options.group_by:
        firsts = _first_of_each_group(ranked.ids.tolist(), request.collections, options.group_by)
        ranked = ranked.subset(np.isin(ranked.ids, firsts))
    return ranked.subset(slice(count))


def _ids_of(images: QuerySet[Image]) -> Integers:
    """Straight from the cursor: the ORM would take longer over them than the search does."""
    if images.query.is_empty():
        return np.empty(0, np.int64)
    with connection.cursor() as cursor:
        cursor.execute(*images.order_by().values_list("pk").query.sql_with_params())
        return np.fromiter(chain.from_iterable(cursor.cursor), np.int64)


def _pooled(queries: Queries, searchers: Searchers, count: int) -> Ranked:
    """Scores under different calibrations cannot be compared. So the best images of all the
    collections are pooled, and scored again together."""
    share = max(MIN_POOLED, min(count, 2 * count // len(searchers)))
    found = {one: searchers[one].search(query, share) for one, query in queries.items()}
    best = _best_of_pool(found, queries, searchers, count)
    # One that got nearly all of its share into the answer may have more to give.
    crowded = [one for one in found if np.isin(found[one].ids, best.ids).sum() >= 0.9 * share]
    if crowded and share < count:
        found |= {one: searchers[one].search(queries[one], count) for one in crowded}
        best = _best_of_pool(found, queries, searchers, count)
    return best


def _best_of_pool(
    found: Mapping[FeatureSet, Ranked], queries: Queries, searchers: Searchers, count: int
) -> Ranked:
    blocks = []
    for feature_set, ranked in found.items():
        boxes = dict(zip(ranked.ids.tolist(), ranked.boxes.tolist(), strict=True))
        blocks.append(features.of_matches(feature_set, boxes))
    if not len(pool := Block.joined(blocks)):
        return next(iter(found.values()))
    _, one_of_each_original = np.unique(pool.groups, return_index=True)
    pool = pool[one_of_each_original]
    query = replace(next(iter(queries.values())), among=None)
    fused = _fused(query, pool[np.argsort(pool.ids)], list(searchers.values()))
    unmatched = all(one.unmatched for one in found.values() if len(one.ids))
    return fused.subset(slice(count))._replace(unmatched=unmatched)


def _fused(query: Query, pool: Block, searchers: Sequence[Searcher]) -> Ranked:
    """Rows that are sorted by id, ranked by their mean score under the largest collections'
    calibrations. A collection's weight is the square root of its size."""
    filled = [searcher for searcher in searchers if len(searcher.index)]
    largest = sorted(filled, key=lambda searcher: -len(searcher.index))[:MAX_CALIBRATIONS]
    weights = [len(searcher.index) ** 0.5 for searcher in largest]
    scores = np.zeros(len(pool), np.float32)
    for searcher, weight in zip(largest, weights, strict=True):
        ranked = searcher.search_among(query, pool)
        scores[np.searchsorted(pool.ids, ranked.ids)] += weight / sum(weights) * ranked.scores
    order = np.argsort(-scores, kind="stable")
    return Ranked(pool.ids, scores, pool.places["box"]).subset(order)


def _first_of_each_group(
    ids: list[int], collections: Sequence[Collection], field: str
) -> list[int]:
    """The first image with each value of a field, and all that have none."""
    values: dict[int, object] = {}
    for column in filter(None, (column_named(collection, field) for collection in collections)):
        for some in batched(ids, GROUPED_RESULTS):
            batch = Image.objects.filter(pk__in=some)
            rows = batch.filter(metadata__has_key=column.key).values_list("pk", "metadata")
            values |= {pk: metadata[column.key] for pk, metadata in rows}
    firsts, seen = [], set()
    for pk in ids:
        if pk not in values or values[pk] not in seen:
            firsts.append(pk)
            seen.add(values.get(pk))
    return firsts
