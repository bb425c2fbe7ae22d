"""Finding the image that a cell names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from retrieval.imaging.files import IMAGE_ENDING


def has_ending(text: str) -> bool:
    return bool(IMAGE_ENDING.search(text))


class Names:
    """Paths, found by file name: with or without its ending, and with any of its folders."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            name = _parts(path.casefold())[-1]
            for key in {name, IMAGE_ENDING.sub("", name)}:
                self._by_name[key].append(path)

    def find(self, text: str) -> list[str]:
        """The paths that fit best. More than one means that the text does not tell them apart."""
        wanted, folded = _parts(text), _parts(text.casefold())
        ranks = {}
        for path in self._by_name.get(folded[-1], ()):
            parts = _parts(path.casefold())
            shared = min(len(parts), len(folded))
            if parts[-shared:-1] == folded[-shared:-1]:
                ranks[path] = shared, _parts(path)[-shared:] == wanted[-shared:]
        best = max(ranks.values(), default=None)
        return [path for path, rank in ranks.items() if rank == best]


def _parts(path: str) -> list[str]:
    parts = re.split(r"[\\/]", unicodedata.normalize("NFC", path))
    return [part for part in parts if part not in ("", ".")] or [""]
