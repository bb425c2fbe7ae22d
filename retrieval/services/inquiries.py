"""What a person asks of a search. Pages, the API and the command line all ask in these terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.methods import DEFAULT_METHOD, get_method
from retrieval.models import Collection
from retrieval.services import feature_sets
from retrieval.services.filters import Filters
from retrieval.services.specimens import Specimen

MOST_COLLECTIONS = 50
MOST_EXAMPLES = 20
MOST_MARKS = 300


class Options(msgspec.Struct, frozen=True):
    """How to search. What is left empty is chosen to suit."""

    method: str = ""
    ranking: str = ""
    colour: float | None = None
    """How much colour matters, from 0 to 1."""
    inside: bool | None = None
    """Whether to look inside large images. By default, for a crop or a much smaller picture."""
    same_grain: bool = False
    same_scale: bool = True
    """Whether to compare at one physical size, where pixel sizes are known."""
    group_by: str = ""
    """A field. Only the best image with each of its values is shown."""
    filters: Filters = Filters()

    def settled(self, collections: Sequence[Collection]) -> "Options":
        """With a method that all the collections share, and one of its rankings."""
        mains = {self.method} if self.method else set(map(feature_sets.usable_method, collections))
        method = get_method(mains.pop() if len(mains) == 1 else DEFAULT_METHOD)
        wanted = self.ranking or (method.colourless if self.colour == 0 else None)
        ranking = method.ranking(wanted)
        return msgspec.structs.replace(self, method=method.name, ranking=ranking.name)


class Mark(msgspec.Struct, frozen=True):
    """A result that was "more like this" or "not this"."""

    image: int
    liked: bool
    box: Box | None = None


@dataclass(frozen=True)
class Inquiry:
    collections: Sequence[Collection]
    specimens: Sequence[Specimen]
    options: Options = Options()
    marks: Sequence[Mark] = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.collections) <= MOST_COLLECTIONS:
            raise InvalidRequestError(f"Choose from 1 to {MOST_COLLECTIONS} collections.")
        check_example_count(len(self.specimens))
        if len(self.marks) > MOST_MARKS:
            raise InvalidRequestError(f"A search can have up to {MOST_MARKS} marks.")


def check_example_count(count: int) -> None:
    if not 0 < count <= MOST_EXAMPLES:
        raise InvalidRequestError(f"Choose from 1 to {MOST_EXAMPLES} images to search with.")
