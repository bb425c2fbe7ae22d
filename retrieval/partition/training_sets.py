"""Joining the examples of several rasters into one set."""

from collections.abc import Collection, Sequence

from msgspec import structs

from retrieval.errors import InvalidRequestError
from retrieval.partition.painting import OWN
from retrieval.partition.plans import (
    MAX_CLASSES,
    PALETTE,
    Painting,
    Samples,
    Style,
    TrainingSet,
    renumbered,
)

MAX_EXAMPLES, MAX_PAINTINGS = 2000, 30
_FULL = "That set is full. Save under another name."


def signed(saved: TrainingSet, source: str) -> TrainingSet:
    """A result's set, with its own painting filed under the image that it was made on."""
    return structs.replace(
        saved, paintings={source: saved.paintings[OWN]} if saved.paintings else {}
    )


def for_image(saved: TrainingSet, source: str) -> TrainingSet:
    """The set without what it learnt from one image's strokes, which that image has itself."""
    if source not in saved.paintings:
        return saved
    own = Painting((), Samples(), saved.paintings[source].from_start)
    return structs.replace(saved, paintings=saved.paintings | {source: own})


def merged(first: TrainingSet, second: TrainingSet, shared: Collection[int] = ()) -> TrainingSet:
    """The examples of both, with the first's threshold. An image's later painting replaces its own.

    Classes of one name are one class, and so are those whose number is `shared`.
    """
    styles, numbers = dict(first.styles), list(range(256))
    for number, style in second.styles.items() if first.mode != "select" else ():
        same = (n for n, known in styles.items() if known.name.casefold() == style.name.casefold())
        free = (n for n in (number, *range(1, 256)) if n not in styles)
        if number in shared and number in first.styles:
            styles[number] = style
        else:
            numbers[number] = next(same, 0) or next(free, 0)
            taken = {known.colour for known in styles.values()}
            colour = next((c for c in (style.colour, *PALETTE) if c not in taken), style.colour)
            styles.setdefault(numbers[number], Style(style.name, colour))
    examples = dict(zip(map(tuple, first.examples), first.values, strict=True))
    examples |= {tuple(e): numbers[v] for e, v in zip(second.examples, second.values, strict=True)}
    paintings = dict(first.paintings)
    for source, painting in second.paintings.items():
        paintings[source] = _renumbered(painting, numbers, paintings.get(source))
    if paintings:
        parts = (part for one in paintings.values() for part in (one.from_strokes, one.from_start))
        used = {
            *(value for part in parts for value in part.values),
            *(numbers[n] for n in second.styles),
        }
        styles = {number: style for number, style in styles.items() if number in used}
    if len(examples) > MAX_EXAMPLES or len(paintings) > MAX_PAINTINGS or 0 in styles:
        raise InvalidRequestError(_FULL)
    if paintings and len(styles) > MAX_CLASSES:
        raise InvalidRequestError(_FULL)
    rows, values = list(map(list, examples)), list(examples.values())
    return structs.replace(first, examples=rows, values=values, styles=styles, paintings=paintings)


def _renumbered(painting: Painting, numbers: Sequence[int], earlier: Painting | None) -> Painting:
    from_strokes, from_start = (
        structs.replace(part, values=[numbers[value] for value in part.values])
        for part in (painting.from_strokes, painting.from_start)
    )
    if earlier and not from_start.values:
        from_start = earlier.from_start
    return Painting(renumbered(painting.strokes, numbers), from_strokes, from_start)
