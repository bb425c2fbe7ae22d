"""The search methods. Adding one takes a module and a line in `METHODS`."""

from retrieval.errors import InvalidRequestError
from retrieval.methods.base import Method, Ranking
from retrieval.methods.deep import Deep
from retrieval.methods.dtcwt_shape import DtcwtShape
from retrieval.methods.query import Query
from retrieval.methods.radon_gabor import RadonGabor
from retrieval.methods.searcher import Searcher
from retrieval.methods.texture import Texture

__all__ = [
    "CONTENTS",
    "DEFAULT_METHOD",
    "METHODS",
    "Method",
    "Query",
    "Ranking",
    "Searcher",
    "best_method_for",
    "get_method",
]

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
CONTENTS = {
    "surfaces": "Surfaces and materials",
    "aerial": "Aerial imagery",
    "photographs": "Photographs",
}


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise InvalidRequestError(f"There is no method “{name}”. Choose {', '.join(METHODS)}.")
    return METHODS[name]


def best_method_for(contents: str) -> Method:
    """The best installed method for a kind of `CONTENTS`."""
    for method in METHODS.values():
        if contents in method.best_for and not method.unavailable_reason():
            return method
    return METHODS[DEFAULT_METHOD]
