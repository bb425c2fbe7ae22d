from io import BytesIO

import msgspec
import pytest

from retrieval.errors import InvalidRequestError, TexsiteError
from retrieval.partition.plans import Click, Plan, Settings, Style
from retrieval.services.catalogue import collections
from retrieval.services.partitioning import class_sets, partitions
from tests.rasters import (
    FOREST,
    SAND,
    THREE_STROKES,
    WATER,
    clicked,
    geotiff,
    landscape,
    painted,
    stroke,
)

NAMES = {n: Style(name) for n, name in enumerate("ABCD", 1)}
PLANS = {
    "selection": clicked(SAND, FOREST, against=[(90, 220)], tightness=0.2, min_patch=30),
    "clusters": Plan(
        "cluster",
        count=5,
        corrections=(Click(*SAND, 2), Click(*FOREST, 1)),
        styles={4: Style(into=1)},
    ),
    "painting": painted(stroke(3, WATER), start=Settings("cluster", count=2)),
}


def image(seed):
    return geotiff(landscape(seed)[:310, :510])


def change(partition, plan):
    partitions.change(partition, msgspec.json.encode(plan))


def names(class_set):
    return [style["name"] for style in class_set.saved["styles"].values()]


def the_map(partition):
    runs = partitions.result_of(partition).class_map().runs
    return runs.starts.tolist(), runs.values.tolist()


@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_a_set_gives_each_of_its_images_the_map_that_it_was_saved_with(mapped, plan):
    first = mapped("a.tif", plan, image(0))
    second = mapped("b.tif", data=image(1), class_set=class_sets.save(first, "Set"))
    more = {
        "clicks": (Click(*WATER),),
        "corrections": (Click(*WATER, 2),),
        "strokes": (stroke(1, WATER),),
    }
    change(second, msgspec.structs.replace(partitions.read_plan(second), **more, min_patch=1))
    for name in ("Set", "Copy"):
        class_set = class_sets.save(second, name)
        assert the_map(mapped("a.tif", class_set=class_set)) == the_map(first)
        assert the_map(mapped("b.tif", class_set=class_set)) == the_map(second)


def test_saving_a_selection_again_keeps_its_new_name_tightness_and_clicks(mapped):
    first = mapped("a.tif", clicked(SAND, WATER), image(0))
    second = mapped("b.tif", data=image(1), class_set=class_sets.save(first, "Set"))
    change(second, clicked(FOREST))
    class_sets.save(second, "Set")
    change(first, clicked(SAND, tightness=0.4, selected=Style("Dunes")))
    saved = class_sets.save(first, "Set").saved
    assert (saved["tightness"], saved["styles"]["1"]["name"], len(saved["values"])) == (
        0.4,
        "Dunes",
        2,
    )


@pytest.mark.parametrize("mode", ["cluster", "paint"])
@pytest.mark.parametrize("has_second_image", [False, True])
@pytest.mark.parametrize("starts_from_the_set", [False, True])
def test_a_renamed_or_merged_class_leaves_nothing_behind(
    mapped, mode, has_second_image, starts_from_the_set
):
    plan = Plan(
        mode, count=4, styles=NAMES, classes=NAMES, strokes=(*THREE_STROKES, stroke(4, (90, 90)))
    )
    partition = mapped("a.tif", plan, image(0))
    class_set = class_sets.save(partition, "Set")
    if has_second_image:
        second = mapped("b.tif", data=image(1), class_set=class_set)
        class_set = class_sets.save(second, "Set")
    if starts_from_the_set:
        partition = mapped("a.tif", class_set=class_set)
    styles = NAMES | {1: Style("Renamed"), 4: Style("D", into=2)}
    change(partition, msgspec.structs.replace(plan, styles=styles, classes=styles))
    class_set = class_sets.save(partition, "Set")
    if has_second_image:  # It still has the old classes.
        class_set = class_sets.save(second, "Set")
    assert names(class_set) == ["Renamed", "B", "C"]
    for path in ("a.tif", "b.tif")[: 1 + has_second_image]:
        assert set(the_map(mapped(path, class_set=class_set))[1]) == {1, 2, 3}


def test_another_set_of_the_same_name_is_joined_by_names_and_not_by_numbers(mapped):
    def cover(path, seed, names, *places):
        strokes = [stroke(n, place) for n, place in enumerate(places, 1)]
        classes = {n: Style(name) for n, name in enumerate(names, 1)}
        return mapped(path, painted(*strokes, classes=classes), image(seed))

    old = class_sets.save(cover("a.tif", 0, ["Sand", "Forest"], SAND, FOREST), "Set")
    second = mapped("b.tif", data=image(1), class_set=old)
    old.delete()
    class_sets.save(cover("c.tif", 2, ["Water", "Sand"], WATER, SAND), "Set")
    assert names(class_sets.save(second, "Set")) == ["Water", "Sand", "Forest"]


def test_unnamed_clusters_are_not_added_to_a_set_by_their_numbers(mapped):
    first, second = (
        mapped(f"{n}.tif", Plan("cluster", count=3), image(n), method="colour") for n in range(2)
    )
    class_sets.save(first, "Cover")
    with pytest.raises(InvalidRequestError, match="Name every class"):
        class_sets.save(second, "Cover")


def test_an_imported_set_is_the_same_set_and_replaces_no_other(owner, mapped, collection):
    class_set = class_sets.save(mapped("a.tif", painted(*THREE_STROKES), image(0)), "Set")
    text = class_sets.as_file(class_set).encode()
    elsewhere = class_sets.add_file(owner, collections.get_or_create("Other"), BytesIO(text))
    assert (elsewhere.name, elsewhere.saved, elsewhere.recipe) == (
        "Set",
        class_set.saved,
        class_set.recipe,
    )
    assert class_sets.add_file(owner, collection, BytesIO(b"\xef\xbb\xbf" + text)) == class_set
    other = text.replace(b"Class 1", b"Sand")
    assert class_sets.add_file(owner, collection, BytesIO(other)).name == "Set (2)"


def test_a_damaged_set_gets_a_clear_refusal(owner, mapped, collection):
    class_set = class_sets.save(mapped("a.tif", clicked(SAND), image(0)), "Set")
    whole = msgspec.json.decode(text := class_sets.as_file(class_set).encode())
    faults = [
        {"values": [7]},
        {"values": []},
        {"styles": {}},
        {"mode": "paint"},
        {"examples": [[0.5]]},
    ]
    faults.append({"space": whole["saved"]["space"] | {"axes": [[1.0]]}})
    files = [msgspec.json.encode(whole | {"saved": whole["saved"] | fault}) for fault in faults]
    for file in (b"", b"\xff", b"[]", text[:-9], text.replace(b"set-1", b"set-2"), *files):
        with pytest.raises(TexsiteError, match=r"damaged|other bands"):
            the_map(
                mapped("a.tif", class_set=class_sets.add_file(owner, collection, BytesIO(file)))
            )
