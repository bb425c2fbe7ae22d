"""The partitioning methods. Adding one takes a module and a line in the list below."""

from retrieval.errors import InvalidRequestError
from retrieval.partition.methods.colour import ColourScene
from retrieval.partition.methods.colour_deep import ColourDeepScene
from retrieval.partition.methods.deep import DeepScene
from retrieval.partition.methods.texture import TextureScene
from retrieval.partition.methods.tiles import TileScene
from retrieval.partition.scene import Scene

_SCENES: list[type[Scene]] = [
    TextureScene,
    DeepScene,
    ColourScene,
    ColourDeepScene,
    TileScene,
]
METHODS = {scene.method: scene for scene in _SCENES}
DEFAULT_METHOD = "texture"


def get_method(name: str) -> type[Scene]:
    if name not in METHODS:
        raise InvalidRequestError(f"Partitioning works with {', '.join(METHODS)}.")
    return METHODS[name]
