"""What a person has asked of a scene, and what can be saved of it for other rasters.

Both are stored as JSON, and validated whenever they are read.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from retrieval.errors import InvalidRequestError
from retrieval.maps.units import Unit

MAX_CLUSTERS, MAX_CLASSES = 20, 30
MAX_CLICKS, MAX_STROKES, MAX_POINTS = 200, 10_000, 100_000
MAX_COORDINATE, MAX_MIN_PATCH = 1e6, 10**9
OWN = ""
"""In a set, the key of what belongs to the image in hand."""
Mode = Literal["select", "cluster", "paint"]
Number = Annotated[int, Meta(ge=0, le=255)]
ClassNumber = Annotated[int, Meta(ge=1, le=255)]
MinPatch = Annotated[int, Meta(ge=1, le=MAX_MIN_PATCH)]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Points = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=1)]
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


class Stroke(Struct, frozen=True, omit_defaults=True):
    """It covers the pixels whose centres lie inside it, and hides earlier strokes there."""

    value: Number
    """A class's number, or 0 to erase."""
    points: Points
    """x and y in pixels, where 0, 0 is the image's top left corner."""
    width: Annotated[float, Meta(ge=0, le=MAX_COORDINATE)] = 0
    """Of a round brush. With 0 the points outline a polygon."""
    holes: tuple[Points, ...] = ()

    def __post_init__(self) -> None:
        if not self.width and min(map(len, (self.points, *self.holes))) < 3:
            raise ValueError("A polygon needs three points")


Clicks = Annotated[tuple[Click, ...], Meta(max_length=MAX_CLICKS)]


class Settings(Struct, frozen=True):
    """Those of a selection and of a clustering."""

    mode: Mode = "select"
    clicks: Clicks = ()
    tightness: Annotated[float, Meta(ge=-1, le=1)] = 0
    selected: Style = Style()
    count: Annotated[int, Meta(ge=1, le=MAX_CLUSTERS)] = 4
    corrections: Clicks = ()
    styles: dict[Number, Style] = {}


class Plan(Settings, frozen=True):
    strokes: Annotated[tuple[Stroke, ...], Meta(max_length=MAX_STROKES)] = ()
    classes: dict[ClassNumber, Style] = {}
    """The painted classes."""
    start: Settings | None = None
    """The selection or clustering that the painting goes on from."""
    min_patch: MinPatch = 1
    """Pixels. A smaller patch joins its largest neighbour."""
    unit: Unit = ""

    @property
    def all_clicks(self) -> set[Click]:
        parts = (self, self.start) if self.start else (self,)
        return {click for part in parts for click in part.clicks + part.corrections}

    @property
    def origin(self) -> Settings:
        """What gave the classes their numbers."""
        return self.start if self.mode == "paint" and self.start else self


class Space(Struct, frozen=True):
    """The axes that one raster has learnt for telling its textures apart."""

    texture_lead: float
    speck_lead: float
    """How far the axes, and the fine features, take the place of colour. Each is from 0 to 1."""
    axes: list[list[float]]
    has_phases: bool = False
    """Whether lightness takes the place of all else."""


class Exposure(Struct, frozen=True):
    """The middle and the width of a grey image's range of lightness."""

    middle: float
    contrast: float


class Samples(Struct, frozen=True):
    """Cells of known classes. Their features are rows of little-endian 16-bit floats."""

    features: bytes = b""
    values: list[int] = []
    exposure: Exposure | None = None


class Painting(Struct, frozen=True):
    """What one image gives to a set of painted classes."""

    strokes: tuple[Stroke, ...]
    from_strokes: Samples
    from_start: Samples


class Source(Struct, frozen=True):
    """The map of an image as it was when it was saved to a set, which then gives it back."""

    labels: bytes
    """Each cell's class, deflated."""
    checksum: int
    """Of the cells with data. With other areas to ignore, the map no longer holds."""
    clicks: Clicks
    author: str
    """What it was saved from, such as a partition's id."""
    numbers: dict[ClassNumber, ClassNumber]
    styles: dict[int, Style]
    """For each of the author's classes: its number in the set, and what the author called it."""
    min_patch: MinPatch
    turn: int = 0
    """The later it was saved, the higher."""


class TrainingSet(Struct, frozen=True, omit_defaults=True):
    """Examples from any number of rasters, which classify another."""

    mode: Mode
    examples: list[list[float]]
    """Of a selection or a clustering, with their `values`."""
    values: list[int]
    styles: dict[int, Style]
    threshold: float | None = None
    tightness: float = 0
    space: Space | None = None
    """That of the examples, for a method that learns one."""
    paintings: dict[str, Painting] = {}
    """By the image that each was made on."""
    sources: dict[str, Source] = {}
    origins: list[str] = []
    """The image that each example came from. Those of version 0.1 have none."""
    min_patch: MinPatch = 1
    unit: Unit = ""
    lineage: str = ""
    """Sets of one lineage mean the same class by a number."""
    retired: list[int] = []
    """The numbers of the classes that it once had, which are not used again."""
    merges: dict[int, int] = {}
    """Of a result's own set: where each merged class went."""


def check_size(strokes: Sequence[Stroke]) -> None:
    points = sum(len(ring) for stroke in strokes for ring in (stroke.points, *stroke.holes))
    if len(strokes) > MAX_STROKES or points > MAX_POINTS:
        raise InvalidRequestError(
            f"A partition holds up to {MAX_STROKES:,} strokes, with {MAX_POINTS:,} points in all."
        )


def as_drawn(plan: Plan) -> Plan:
    """The plan without what only labels its map: names, colours and the unit."""

    def merges(styles: dict[int, Style]) -> dict[int, Style]:
        return {number: Style(into=style.into) for number, style in styles.items() if style.into}

    return structs.replace(
        plan, selected=Style(), styles=merges(plan.styles), classes=merges(plan.classes), unit=""
    )


def renumbered(strokes: Iterable[Stroke], numbers: Sequence[int]) -> tuple[Stroke, ...]:
    return tuple(structs.replace(stroke, value=numbers[stroke.value]) for stroke in strokes)


def with_clicks(plan: Plan, changed: Callable[[Clicks], Clicks]) -> Plan:
    """With each list of clicks changed. A selection that has no example left starts no painting."""

    def change(settings: Any) -> Any:
        lists = {name: changed(getattr(settings, name)) for name in ("clicks", "corrections")}
        return structs.replace(settings, **lists)

    start: Any = plan.start and change(plan.start)
    if start != plan.start and start.mode == "select" and not any(c.value for c in start.clicks):
        start = None
    return structs.replace(change(plan), start=start)


def stretched(plan: Plan, across: float, down: float) -> Plan:
    """For the same picture at another size."""

    def clicks(old: Clicks) -> Clicks:
        return tuple(
            Click(int((c.x + 0.5) * across), int((c.y + 0.5) * down), c.value) for c in old
        )

    def ring(points: Points) -> Points:
        return tuple((x * across, y * down) for x, y in points)

    strokes = tuple(
        Stroke(one.value, ring(one.points), one.width * across, tuple(map(ring, one.holes)))
        for one in plan.strokes
    )
    return structs.replace(with_clicks(plan, clicks), strokes=strokes)


def default_style(number: int) -> Style:
    return Style(f"Class {number}", PALETTE[(number - 1) % len(PALETTE)])
