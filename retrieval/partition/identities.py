"""Which class each of a map's numbers stands for, whatever it is called there."""

from collections.abc import Iterable

from retrieval.maps.legends import OTHER, LegendEntry, MapClass
from retrieval.partition.plans import Plan, TrainingSet
from retrieval.partition.result import Result


def of_set(saved: TrainingSet) -> dict[int, MapClass]:
    styles = sorted(saved.styles.items())
    return {n: MapClass(_id(saved.mode, n), style.name, style.colour) for n, style in styles}


def of_map(
    legend: Iterable[LegendEntry], plan: Plan, shared: dict[int, MapClass] | None = None
) -> dict[int, MapClass]:
    """`shared` has the classes of the survey that the map is part of.

    One that was added in a single image has nothing but its name to tell it from another image's.
    """
    ids = {kind.id for kind in (shared or {}).values()}
    by_name = {kind.name.casefold(): kind.id for kind in (shared or {}).values()}
    found = {}
    for entry in legend:
        id, name = _id(plan.origin, entry.number), entry.name.casefold()
        if shared is not None and id not in ids:
            id = by_name.get(name, f"named-{name}")
        found[entry.number] = MapClass(id, entry.name, entry.colour)
    return found


def aliases(result: Result, plan: Plan, classes: dict[int, MapClass]) -> dict[str, str]:
    """What has become of the classes that someone may have named a place by."""
    merges = result.saved.merges if result.saved else {}
    found = {_id(plan.origin, old): classes[new].id for old, new in merges.items()}
    if plan.mode == "paint" and plan.origin == "select" and 2 in classes:
        found[classes[2].id] = OTHER.id  # Painting gives the rest of a selection that number.
    return found


def _id(mode: str, number: int) -> str:
    return f"{mode}-{number}"
