"""Answering an inquiry from the collections' indexes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.imaging.windows import reductions
from retrieval.index import Block
from retrieval.methods import Query, Searcher, get_method, windows
from retrieval.methods.base import Ranked
from retrieval.methods.texture import Texture
from retrieval.models import FeatureSet, Image
from retrieval.services import feature_sets, features, indexes
from retrieval.services.filters import column_named
from retrieval.services.inquiries import Inquiry, Options
from retrieval.services.specimens import DETAILED_SIDE, Specimen
from retrieval.texture.arrays import Floats, Integers

POOLED = 300
"""How many results each of several collections puts forward, at least."""
GROUPED = 5000
"""Among how many of the best results groups are formed."""
JUDGES = 4
"""How many of their calibrations, those of the largest, score all of those."""


class Result(NamedTuple):
    image: int
    score: float
    box: list[int]


class Answer(NamedTuple):
    results: list[Result]
    unmatched: bool


class Source(NamedTuple):
    feature_set: FeatureSet
    searcher: Searcher


@dataclass(frozen=True)
class Prepared:
    """An inquiry with its examples described, and its collections' indexes at hand."""

    options: Options
    query: Query
    sources: Sequence[Source]
    rejected: frozenset[int]

    def answer(self, count: int) -> Answer:
        wanted = max(count, GROUPED * bool(self.options.group_by)) + len(self.rejected)
        if len(self.sources) == 1:
            ranked = self._search(self.sources[0], wanted)
        else:
            ranked = self._pooled(wanted)
        scores = ranked.scores.astype(float).round(6).tolist()
        rows = zip(ranked.ids.tolist(), scores, ranked.boxes.tolist(), strict=True)
        results = [Result._make(row) for row in rows if row[0] not in self.rejected]
        if self.options.group_by:
            results = self._one_of_each(results)
        return Answer(results[:count], ranked.unmatched)

    def _one_of_each(self, results: list[Result]) -> list[Result]:
        """The best result with each value of a field, and all that have none."""
        values: dict[int, object] = {}
        for collection in (source.feature_set.collection for source in self.sources):
            if column := column_named(collection, self.options.group_by):
                for start in range(0, len(results), GROUPED):
                    some = Image.objects.filter(pk__in=[r.image for r in results[start:][:GROUPED]])
                    held = some.filter(metadata__has_key=column.key).values_list("pk", "metadata")
                    values |= {pk: fields[column.key] for pk, fields in held}
        firsts: dict[object, Result] = {}
        for result in results:
            firsts.setdefault(values.get(result.image, (result.image,)), result)
        return list(firsts.values())

    def _search(self, source: Source, count: int) -> Ranked:
        query, filters = self.query, self.options.filters
        if filters:
            collection = source.feature_set.collection
            images = filters.apply(collection.images.all(), collection)
            query = query.only(_ids_of(images))
        return source.searcher.search(query, count)

    def _pooled(self, count: int) -> Ranked:
        """Each collection's calibration gives scores of its own. So the best images of all are
        scored again under the same few calibrations, and those scores are averaged."""
        found = [self._search(s, max(POOLED, count // len(self.sources))) for s in self.sources]
        pool = Block.joined(
            [
                features.of_matches(
                    source.feature_set, dict(zip(one.ids.tolist(), one.boxes.tolist(), strict=True))
                )
                for source, one in zip(self.sources, found, strict=True)
            ]
        )
        if not len(pool):
            return found[0]
        pool = pool[np.sort(np.unique(pool.groups, return_index=True)[1])]
        pool = pool[np.argsort(pool.ids)]
        filled = [source.searcher for source in self.sources if len(source.searcher.index)]
        judges = sorted(filled, key=lambda searcher: -len(searcher.index))[:JUDGES]
        totals, weights = np.zeros(len(pool), np.float32), [len(j.index) ** 0.5 for j in judges]
        for judge, weight in zip(judges, weights, strict=True):
            ranked = judge.search_among(self.query, pool)
            totals[np.searchsorted(pool.ids, ranked.ids)] += weight / sum(weights) * ranked.scores
        order = np.argsort(-totals, kind="stable")[:count]
        unmatched = all(one.unmatched for one in found if len(one.ids))
        return Ranked(pool.ids[order], totals[order], pool.places["box"][order], unmatched)


def prepare(inquiry: Inquiry) -> Prepared:
    options = inquiry.options.settled(inquiry.collections)
    for name in filter(None, [options.group_by, *(one.field for one in options.filters.where)]):
        if not any(column_named(collection, name) for collection in inquiry.collections):
            raise InvalidRequestError(f"There is no field “{name}”.")
    sets = [feature_sets.ensure(collection, options.method) for collection in inquiry.collections]
    sources = [Source(one, indexes.searcher(one, options.ranking)) for one in sets]
    first, *others = inquiry.specimens
    query = _query(first, options, sources)
    liked, disliked = _marked(inquiry, sets)
    if others:
        liked += list(get_method(options.method).describe([one.read() for one in others]))
    length = query.looks.shape[1]
    query = replace(
        query,
        liked=np.array([row[:length] for row in liked]),
        disliked=np.array([row[:length] for row in disliked]),
        grain=_grain(first) if options.same_grain else None,
        colour=options.colour,
    )
    rejected = frozenset(mark.image for mark in inquiry.marks if not mark.liked)
    return Prepared(options, query, sources, rejected)


def _ids_of(images: QuerySet[Image]) -> Integers:
    """Straight from the cursor: the ORM would take longer over them than the search does."""
    if images.query.is_empty():
        return np.empty(0, np.int64)
    with connection.cursor() as cursor:
        cursor.execute(*images.order_by().values_list("pk").query.sql_with_params())
        return np.fromiter(chain.from_iterable(cursor.cursor), np.int64)


def _query(specimen: Specimen, options: Options, sources: Sequence[Source]) -> Query:
    """An example, at as many scales as it needs to be seen at."""
    method = get_method(options.method)
    has_scales = windows.uses_windows(method) and any(s.searcher.has_spans() for s in sources)
    pixel_size = specimen.pixel_size if options.same_scale and has_scales else None
    inside = _looks_inside(specimen, options, sources, to_scale=bool(pixel_size))
    if pixel_size:
        detailed = specimen.read(side=DETAILED_SIDE)
        looks, sides = windows.describe_looks(detailed, reductions(detailed, stretched=True))
        return Query(looks, inside=inside, spans=pixel_size * np.array(sides))
    # The vision model sees a crop well at any scale, and gives way only where windows are searched.
    if inside or (specimen.is_crop and type(method) is Texture):
        steps = reductions(specimen.read())
        # With the whole as one more look, the two ends serve an everyday search nearly as well.
        steps = steps if specimen.is_crop or options.inside else sorted({*steps[:1], *steps[-1:]})
        looks, _ = windows.describe_looks(specimen.read(), steps)
        return Query(looks, inside=inside, is_part=specimen.is_crop)
    return windows.describe_query(method, specimen.read())


def _looks_inside(
    specimen: Specimen, options: Options, sources: Sequence[Source], to_scale: bool
) -> bool:
    sides = [source.searcher.windowed_side() for source in sources]
    if not any(sides):
        return False
    if options.inside is not None:
        return options.inside
    return to_scale or specimen.is_crop or specimen.read().source.side <= max(sides) / 2


def _grain(specimen: Specimen) -> float:
    measures = specimen.read().measures
    if measures.orientation is None or not measures.directionality:
        raise InvalidRequestError("The example has no clear grain direction to match.")
    return measures.orientation


def _marked(inquiry: Inquiry, sets: Sequence[FeatureSet]) -> tuple[list[Floats], list[Floats]]:
    """The features of the liked and of the disliked results that are still in the collections."""
    marks = {mark.image: mark for mark in inquiry.marks}
    found: dict[bool, list[Floats]] = defaultdict(list)
    for feature_set in sets if marks else ():
        rows = features.of_matches(feature_set, {pk: mark.box for pk, mark in marks.items()})
        for pk, vector in zip(rows.ids.tolist(), rows.vectors, strict=True):
            found[marks[pk].liked].append(vector)
    return found[True], found[False]
