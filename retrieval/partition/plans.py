"""What a person has asked of a scene, and what can be saved of it for other rasters.

Both are stored as JSON, and validated whenever they are read.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from retrieval.partition.clustering import MAX_CLASSES

MAX_CLICKS = 200
Number = Annotated[int, Meta(ge=0, le=254)]
PALETTE = (
    "#ffd23f", "#2f9bff", "#f0508c", "#39d98a", "#ff8a33", "#a678ff", "#37dbe0", "#e23b3b",
    "#b8e04a", "#f5f5f5", "#8a5a2b", "#1f4fd1", "#ffb3d9", "#137a4d", "#c9b28a", "#6b2fa3",
    "#9fd4ff", "#7d1f3c", "#7f8c00", "#55606b",
)  # fmt: skip


class Click(Struct, frozen=True):
    x: int
    y: int
    value: Number = 1
    """In a selection, 1 for an example and 0 for a counter-example. Otherwise a class's number."""


class Style(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=100, pattern=r"^[^\x00-\x1f]*$")] = ""
    colour: Annotated[str, Meta(pattern=r"^(#[0-9a-fA-F]{6})?\Z")] = ""
    into: Number = 0
    """The class that this one has been merged into, if any."""


Clicks = Annotated[tuple[Click, ...], Meta(max_length=MAX_CLICKS)]


class Plan(Struct, frozen=True):
    mode: Literal["select", "cluster"] = "select"
    clicks: Clicks = ()
    tightness: Annotated[float, Meta(ge=-1, le=1)] = 0
    selected: Style = Style()
    count: Annotated[int, Meta(ge=1, le=MAX_CLASSES)] = 4
    corrections: Clicks = ()
    styles: dict[Number, Style] = {}


class TrainingSet(Struct, frozen=True):
    """Examples from any number of rasters, which classify another with no fitting of its own."""

    mode: Literal["select", "cluster"]
    examples: list[list[float]]
    values: list[int]
    styles: dict[int, Style]
    threshold: float | None = None
    tightness: float = 0
