"""Why a result matched: its measures beside the query's, and where else in it the query occurs."""

from dataclasses import dataclass

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Picture
from retrieval.imaging.heat import heat_map
from retrieval.methods import get_method
from retrieval.methods.dtcwt_shape import TileMatching
from retrieval.models import Image, Search
from retrieval.services import features, ranking, specimens
from retrieval.services.searches import Draft, Hit
from retrieval.texture.direction import turn_between
from retrieval.texture.palette import Palette, palette


@dataclass(frozen=True)
class Comparison:
    query: Picture
    match: Picture

    @property
    def turn(self) -> int | None:
        """Degrees counter-clockwise that line the match up with the query."""
        return turn_between(self.match.measures.variances, self.query.measures.variances)

    @property
    def palettes(self) -> tuple[Palette, Palette]:
        return palette(self.query.pixels), palette(self.match.pixels)


def compare(search: Search, hit: Hit) -> Comparison:
    if search.query.is_gone:
        raise InvalidRequestError("The example has been deleted.")
    query = specimens.picture_of(search.query, search.query.box)
    return Comparison(query, specimens.picture_of(hit.image, hit.box))


def heat(search: Search, image: Image) -> bytes:
    """A PNG to lay over an image, which glows where its windows match."""
    prepared, source = _source(search, image)
    rows = features.read_windows(source.feature_set.windows.filter(image=image))
    if not len(rows) or not prepared.query.inside:
        return heat_map(image.original.box, [], [])
    scores = source.searcher.match(prepared.query, rows)
    return heat_map(image.original.box, rows.places["box"].tolist(), scores.tolist())


def tile_pairs(search: Search, hit: Hit) -> list[list[int]]:
    """Which of the query's tiles goes with which of a result's, closest pair first, if the search
    matched tiles."""
    method = get_method(search.options["method"])
    matching = method.ranking(search.options["ranking"])
    if not isinstance(matching, TileMatching):
        return []
    prepared, (_, searcher) = _source(search, hit.image)
    if not len(searcher.index):
        return []
    [target] = method.describe([specimens.picture_of(hit.image, hit.box)])
    return matching.pairs(searcher.embed(prepared.query.looks[0]), searcher.embed(target)).tolist()


def _source(search: Search, image: Image) -> tuple[ranking.Prepared, ranking.Source]:
    prepared = ranking.prepare(Draft.of(search).inquiry())
    own = (s for s in prepared.sources if s.feature_set.collection_id == image.collection_id)
    return prepared, next(own)
