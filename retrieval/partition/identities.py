"""Which class each of a map's numbers stands for, whatever it is called there."""

from collections.abc import Iterable

from retrieval.maps.legends import OTHER, LegendEntry, MapClass
from retrieval.partition.plans import Plan, TrainingSet
from retrieval.partition.result import Result

Classes = dict[int, MapClass]


def of_set(saved: TrainingSet) -> Classes:
    styles = sorted(saved.styles.items())
    return {n: MapClass(f"{saved.mode}-{n}", style.name, style.colour) for n, style in styles}


def of_map(legend: Iterable[LegendEntry], plan: Plan, shared: Classes | None) -> Classes:
    """`shared` has the classes of the survey that the map is part of.

    One that was added in a single image has nothing but its name to tell it from another image's.
    """
    ids = {kind.id for kind in (shared or {}).values()}
    by_name = {kind.name.casefold(): kind.id for kind in (shared or {}).values()}
    found = {}
    for entry in legend:
        id, name = _id(entry.number, plan, shared), entry.name.casefold()
        if shared is not None and id not in ids:
            id = by_name.get(name, f"named-{name}")
        found[entry.number] = MapClass(id, entry.name, entry.colour)
    return found


def aliases(result: Result, plan: Plan, shared: Classes | None) -> dict[str, str]:
    """What has become of the classes that someone may have named a place by."""
    classes, merges = (
        of_map(result.legend, plan, shared),
        result.saved.merges if result.saved else {},
    )
    found = {_id(old, plan, shared): classes[new].id for old, new in merges.items()}
    if plan.mode == "paint" and plan.origin.mode == "select" and 2 in classes:
        found[classes[2].id] = OTHER.id  # Painting gives the rest of a selection that number.
    return found


def _id(number: int, plan: Plan, shared: Classes | None) -> str:
    """One of four clusters is another class than one of five, whatever its number."""
    origin = plan.origin
    count = f"-of-{origin.count}" if origin.mode == "cluster" and shared is None else ""
    return f"{origin.mode}-{number}{count}"
