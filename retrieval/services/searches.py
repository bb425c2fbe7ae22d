"""Search by example."""

from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.imaging import read_picture
from retrieval.imaging.files import Entry, clean_name
from retrieval.methods import Method, Ranking, get_method
from retrieval.methods.dtcwt_shape import TileMatching
from retrieval.models import Collection, FeatureSet, Image, Original, Search
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services import feature_sets, features, indexes, originals
from retrieval.texture.arrays import Floats

KEPT_RESULTS = 1000


class Answer(NamedTuple):
    results: list[tuple[int, float]]
    """Image ids with scores, best first."""
    unmatched: bool


class Hit(NamedTuple):
    rank: int
    image: Image
    score: float


@dataclass(frozen=True)
class Choice:
    """How to search. Empty means the collection's main method, and that method's first ranking."""

    method: str = ""
    ranking: str = ""
    ignore_colour: bool = False

    def resolve(self, collection: Collection) -> tuple[Method, Ranking]:
        method = get_method(self.method or feature_sets.usable_method(collection))
        return method, method.ranking(method.colourless if self.ignore_colour else self.ranking)


def rank(feature_set: FeatureSet, query: Floats, ranking_name: str, count: int) -> Answer:
    """The best images for a query's features."""
    ids, scores, unmatched = indexes.searcher(feature_set, ranking_name).search(query, count)
    rounded = scores.astype(float).round(6)
    return Answer(list(zip(ids.tolist(), rounded.tolist(), strict=True)), unmatched)


def search_by_file(user: User, collection: Collection, entry: Entry, choice: Choice) -> Search:
    with originals.receive(entry) as arrival:
        method, _ = choice.resolve(collection)
        [described] = method.describe([read_picture(arrival.content)])
        [original] = originals.store([arrival])
    name = clean_name(entry.name)[-MAX_PATH_LENGTH:]
    return _run(user, collection, original, name, choice, described)


def search_by_image(user: User, image: Image, choice: Choice) -> Search:
    return _run(user, image.collection, image.original, image.path, choice)


def search_again(search: Search, choice: Choice) -> Search:
    """The same query as a new search, so that the earlier one keeps its URL and its results."""
    return _run(search.owner, search.collection, search.query, search.query_name, choice)


def hits(user: User, search: Search, start: int, count: int) -> list[Hit]:
    """A stretch of a saved search's results, without the images that have gone since."""
    results = search.results[start : start + count]
    found = access.images(user).select_related("original").in_bulk([pk for pk, _ in results])
    ranked = enumerate(results, start + 1)
    return [Hit(place, found[pk], score) for place, (pk, score) in ranked if pk in found]


def matches_tiles(search: Search) -> bool:
    return isinstance(get_method(search.method).ranking(search.ranking), TileMatching)


def tile_pairs(search: Search, image: Image) -> list[list[int]]:
    """Which of the query's tiles goes with which of an image's, closest pair first."""
    feature_set = feature_sets.ensure(search.collection, search.method)
    searcher = indexes.searcher(feature_set, search.ranking)
    if not isinstance(searcher.ranking, TileMatching) or not len(searcher.index):
        raise InvalidRequestError("This search did not match tiles.")
    query, target = (_features_of(file, feature_set) for file in (search.query, image.original))
    return searcher.ranking.pairs(searcher.embed(query), searcher.embed(target)).tolist()


def _run(
    user: User,
    collection: Collection,
    query: Original,
    name: str,
    choice: Choice,
    described: Floats | None = None,
) -> Search:
    method, ranking = choice.resolve(collection)
    feature_set = feature_sets.ensure(collection, method.name)
    if described is None:
        described = _features_of(query, feature_set)
    answer = rank(feature_set, described, ranking.name, KEPT_RESULTS)
    return Search.objects.create(
        owner=user,
        collection=collection,
        query=query,
        query_name=name,
        method=method.name,
        ranking=ranking.name,
        results=answer.results,
        unmatched=answer.unmatched,
        searched_count=feature_set.size,
        missed_count=feature_sets.progress(feature_set.collection, method.name).left,
    )


def _features_of(original: Original, feature_set: FeatureSet) -> Floats:
    copies = list(original.images.values_list("pk", flat=True))
    stored = features.read(feature_set.features.filter(image__in=copies))
    if len(stored):
        return stored.vectors[0]
    return get_method(feature_set.method).describe([originals.picture_of(original)])[0]
