"""Why a result matched: its measures beside the query's, and where else in it the query occurs."""

from dataclasses import dataclass

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Picture, windows
from retrieval.imaging.decoding import WORKING_SIDE
from retrieval.imaging.heat import heat_map
from retrieval.methods import Query, Searcher, get_method
from retrieval.models import FeatureSet, Image, Search
from retrieval.services.indexing import feature_sets, features
from retrieval.services.search import examples, queries
from retrieval.services.search.results import Hit
from retrieval.services.search.search_requests import SearchRequest
from retrieval.texture.grain import turn_between
from retrieval.texture.palette import Palette, palette


@dataclass(frozen=True)
class Comparison:
    query: Picture
    match: Picture

    @property
    def turn(self) -> int | None:
        """Degrees counter-clockwise that line the match up with the query, if both have a grain."""
        return turn_between(self.match.grain, self.query.grain)

    @property
    def palettes(self) -> tuple[Palette, Palette]:
        return palette(self.query.pixels), palette(self.match.pixels)


def compare(search: Search, hit: Hit) -> Comparison:
    if search.query.is_gone:
        raise InvalidRequestError("The example has been deleted.")
    query = examples.picture_of(search.query, search.query.box)
    # The match is read as it was for the index, so that it shows the grain that was filtered on.
    side = windows.SIDE if hit.is_part else WORKING_SIDE
    return Comparison(query, examples.picture_of(hit.image, hit.box, side))


def heat(search: Search, image: Image) -> bytes:
    """A PNG to lay over an image, which glows where its windows match."""
    query, feature_set, searcher = _as_searched(search, image)
    rows = features.read_windows(feature_set.windows.filter(image=image))
    if not len(rows) or not query.inside:
        return heat_map(image.original.box, [], [])
    scores = searcher.match(query, rows)
    return heat_map(image.original.box, rows.places["box"].tolist(), scores.tolist())


def tile_pairs(search: Search, hit: Hit) -> list[list[int]]:
    """Which of the query's tiles goes with which of a result's, closest pair first, if the search
    matched tiles."""
    method = get_method(search.options["method"])
    if not method.ranking(search.options["ranking"]).matches_tiles:
        return []
    query, _, searcher = _as_searched(search, hit.image)
    if not len(searcher.index):
        return []
    [target] = method.describe([examples.picture_of(hit.image, hit.box)])
    vectors = searcher.embed(query.features[0]), searcher.embed(target)
    return searcher.ranking.tile_pairs(*vectors).tolist()


def _as_searched(search: Search, image: Image) -> tuple[Query, FeatureSet, Searcher]:
    """A search's query, with the features and the searcher of one result's collection."""
    request = SearchRequest.of(search).resolved()
    sets = [feature_sets.ensure(one, request.options.method) for one in request.collections]
    searchers = queries.searchers_of(sets, request.options)
    feature_set = next(one for one in searchers if one.collection_id == image.collection_id)
    return queries.build(request, searchers), feature_set, searchers[feature_set]
