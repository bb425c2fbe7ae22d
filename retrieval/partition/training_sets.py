"""Joining the examples of several rasters into one set."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import structs

from retrieval.errors import InvalidRequestError
from retrieval.partition import sources
from retrieval.partition.plans import (
    MAX_CLASSES,
    MAX_CLICKS,
    OWN,
    PALETTE,
    Painting,
    Plan,
    Samples,
    Source,
    Style,
    TrainingSet,
    renumbered,
)
from retrieval.partition.result import Result

MAX_EXAMPLES, MAX_IMAGES = 2000, 30
_FULL = "That set is full. Save under another name."
Example = tuple[str, list[float], int]
"""Its image, its features and its class."""


def contribution(
    result: Result, plan: Plan, image: str, author: str = "", basis: TrainingSet | None = None
) -> TrainingSet:
    """All that one image gives to a set, including what it had given to its `basis`."""
    saved = result.saved
    if saved is None:
        raise InvalidRequestError("Click or paint an example first.")
    examples = [(image, row, value) for _, row, value in _examples(saved)]
    clicks = plan.clicks if saved.mode == "select" else ()
    paintings = {image: saved.paintings[OWN]} if saved.paintings else {}
    if basis and basis.mode == saved.mode:
        basis = _renumbered(basis, [saved.merges.get(n, n) for n in range(256)])
        examples = [one for one in _examples(basis) if one[0] == image] + examples
        if image in basis.sources:
            clicks = (*basis.sources[image].clicks, *clicks)[-MAX_CLICKS:]
        if image in basis.paintings and not plan.start:
            seeds = basis.paintings[image].from_start
            paintings[image] = structs.replace(paintings[image], from_start=seeds)
    numbers = {number: number for number in saved.styles}
    labels, checksum = sources.packed(result.labels), sources.checksum(result.scene)
    source = Source(labels, checksum, clicks, author, numbers, saved.styles, plan.min_patch)
    return structs.replace(
        _with_examples(saved, examples),
        paintings=paintings,
        sources={image: source},
        min_patch=plan.min_patch,
        unit=plan.unit,
    )


def first_plan(saved: TrainingSet, image: str) -> Plan:
    """The plan that applies a set. An image that the set was painted on has its strokes back."""
    strokes = saved.paintings[image].strokes if image in saved.paintings else ()
    return Plan(
        saved.mode,
        tightness=saved.tightness,
        strokes=strokes,
        min_patch=saved.min_patch,
        unit=saved.unit,
    )


def for_image(saved: TrainingSet, image: str) -> TrainingSet:
    """The set as one image uses it: with its own map, and without its own strokes' samples."""
    paintings = {OWN if key == image else key: one for key, one in saved.paintings.items()}
    if OWN in paintings:
        paintings[OWN] = structs.replace(paintings[OWN], from_strokes=Samples())
    own = {OWN: saved.sources[image]} if image in saved.sources else {}
    return structs.replace(saved, paintings=paintings, sources=own, origins=[])


def images_of(saved: TrainingSet) -> set[str]:
    return {*saved.sources, *saved.paintings, *(image for image, _, _ in _examples(saved))}


def merged(first: TrainingSet, second: TrainingSet, same: Mapping[int, int]) -> TrainingSet:
    """The first set with a contribution, which replaces what its image gave before.

    `same` has the first's number for those of the second's classes that are known to be in it. They
    take the second's names and merges. Any other class joins the one of its name.
    """
    same = {own: number for own, number in same.items() if number in first.styles}
    merged_into = {same[old]: new for old, new in second.merges.items() if old in same}
    styles, numbers = _joined_styles(first, second.styles, same, merged_into)
    taken = {*first.styles, *first.retired}
    first = _renumbered(
        first, [numbers[merged_into[n]] if n in merged_into else n for n in range(256)]
    )
    second = _renumbered(second, numbers)
    # A selection is centred on its first example, whose image therefore stays first.
    is_first_image = bool(first.origins) and first.origins[0] in second.sources
    kept, new = [one for one in _examples(first) if one[0] not in second.sources], _examples(second)
    unique = {tuple(one[1]): one for one in ([*new, *kept] if is_first_image else [*kept, *new])}
    turn = 1 + max((one.turn for one in first.sources.values()), default=0)
    added = {image: structs.replace(one, turn=turn) for image, one in second.sources.items()}
    by_turn = sorted((first.sources | added).items(), key=lambda item: item[1].turn)
    whole = structs.replace(
        _with_examples(second, list(unique.values())),
        threshold=second.threshold if is_first_image else first.threshold,
        paintings=first.paintings | second.paintings,
        sources=dict(by_turn[-MAX_IMAGES:]),
        lineage=first.lineage,
        merges={},
    )
    used = {*second.styles, *numbers_in_use(whole)}
    kept_styles = {number: style for number, style in styles.items() if number in used}
    whole = structs.replace(whole, styles=kept_styles, retired=sorted(taken - used))
    if len(whole.examples) > MAX_EXAMPLES or len(whole.paintings) > MAX_IMAGES or 0 in styles:
        raise InvalidRequestError(_FULL)
    if whole.paintings and len(whole.styles) > MAX_CLASSES:
        raise InvalidRequestError(_FULL)
    return whole


def _joined_styles(
    known: TrainingSet, new: dict[int, Style], same: dict[int, int], merged_into: dict[int, int]
) -> tuple[dict[int, Style], list[int]]:
    """The styles of both, and the number among them of each new one."""
    numbers = [same.get(number, number) for number in range(256)]
    styles = {n: style for n, style in known.styles.items() if n not in merged_into}
    styles |= {same[n]: one for n, one in new.items() if n in same and one != known.styles[same[n]]}
    for number, style in new.items():
        if number not in same:
            named = (n for n, one in styles.items() if one.name.casefold() == style.name.casefold())
            spent = {*styles, *known.styles, *known.retired}
            free = (n for n in (number, *range(1, 256)) if n not in spent)
            numbers[number] = next(named, 0) or next(free, 0)
            taken = {one.colour for one in styles.values()}
            colour = next((c for c in (style.colour, *PALETTE) if c not in taken), style.colour)
            styles.setdefault(numbers[number], Style(style.name, colour))
    return styles, numbers


def _renumbered(saved: TrainingSet, numbers: Sequence[int]) -> TrainingSet:
    def samples(part: Samples) -> Samples:
        return structs.replace(part, values=[numbers[value] for value in part.values])

    def source(one: Source) -> Source:
        labels = sources.packed(np.array(numbers, np.uint8)[sources.unpacked(one)])
        own = {number: numbers[value] for number, value in one.numbers.items()}
        return structs.replace(one, labels=labels, numbers=own)

    return structs.replace(
        saved,
        values=[numbers[value] for value in saved.values],
        styles={numbers[number]: style for number, style in saved.styles.items()},
        paintings={
            image: Painting(
                renumbered(one.strokes, numbers), samples(one.from_strokes), samples(one.from_start)
            )
            for image, one in saved.paintings.items()
        },
        sources={image: source(one) for image, one in saved.sources.items()},
    )


def numbers_in_use(saved: TrainingSet) -> Iterator[int]:
    yield from saved.values
    for painting in saved.paintings.values():
        yield from (*painting.from_strokes.values, *painting.from_start.values)
        yield from (stroke.value for stroke in painting.strokes)
    for source in saved.sources.values():
        yield from np.flatnonzero(np.bincount(sources.unpacked(source))).tolist()


def _examples(saved: TrainingSet) -> list[Example]:
    origins = saved.origins or ["unknown"] * len(saved.examples)
    return list(zip(origins, saved.examples, saved.values, strict=True))


def _with_examples(saved: TrainingSet, examples: Sequence[Example]) -> TrainingSet:
    origins, rows, values = ([one[n] for one in examples] for n in range(3))
    return structs.replace(saved, origins=origins, examples=rows, values=values)
