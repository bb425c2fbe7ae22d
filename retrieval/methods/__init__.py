"""The search methods. Adding one takes a module and a line in `METHODS`."""

from retrieval.errors import InvalidRequestError
from retrieval.methods.base import Method, Ranking
from retrieval.methods.deep import Deep
from retrieval.methods.dtcwt_shape import DtcwtShape
from retrieval.methods.query import Query
from retrieval.methods.radon_gabor import RadonGabor
from retrieval.methods.searcher import Searcher
from retrieval.methods.texture import Texture

__all__ = ["DEFAULT_METHOD", "METHODS", "Method", "Query", "Ranking", "Searcher", "get_method"]

METHODS: dict[str, Method] = {
    method.name: method
    for method in [
        Texture(),
        Deep(),
        RadonGabor(),
        DtcwtShape(),
    ]
}
DEFAULT_METHOD = "texture"


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise InvalidRequestError(f"There is no method “{name}”. Choose {', '.join(METHODS)}.")
    return METHODS[name]
