"""The files that lie beside an image and say where it is, what is data, and how large a pixel is.

They are parsed here, as text. GDAL never sees them, since it would follow the paths in them.
"""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import msgspec
import numpy as np

from retrieval.errors import UnreadableFileError
from retrieval.imaging import placing, scale

MAX_BYTES = 16 * 1024**2
_WORLD = "wld tfw tifw tiffw jgw jpgw jpegw jpw pgw pngw j2w jp2w gfw gifw bpw bmpw wpw webpw"
KINDS = {f"{ending}{arcgis}": "world" for ending in _WORLD.split() for arcgis in ("", "x")} | {
    "prj": "system",
    "aux.xml": "auxiliary",
    "msk": "mask",
}
KINDS |= {"txt": "instrument", "hdr": "instrument", "ovr": "overviews"}
"""By ending. Overviews are not needed, and are passed over."""
_ENDING = re.compile(rf"(?:-tif)?\.({'|'.join(map(re.escape, KINDS))})$", re.IGNORECASE)
_LAST_RESORT = "transform, if there is no other"
_ORDER = ("instrument", "world", "system", "auxiliary", "mask")


class Extras(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of an image besides its own bytes."""

    transform: tuple[float, ...] = ()
    crs: str = ""
    overrides: bool = False
    """Whether those go before the file's own, as an .aux.xml does and a world file does not."""
    no_data: str = ""
    """As text, since JSON has no NaN."""
    mask: bytes = b""
    """A TIFF that is 0 where the image has no data."""
    pixel_size: float | None = None
    """Metres, for an image of `stated_width` pixels, if that is given."""
    stated_width: int = 0
    instrument: str = ""
    keeps_collar: bool = False
    """A person has said that the plain border of this map is data."""

    @property
    def changes_pixels(self) -> bool:
        return bool(self.transform or self.no_data or self.mask)


def kind_and_key(name: str) -> tuple[str, str] | None:
    """For a name that a sidecar may have: its kind, and which of an image's `keys` it names."""
    found = _ENDING.search(name, max(1, len(name) - 12))
    return (KINDS[found[1].lower()], _folded(name[: found.start()])) if found else None


def is_unneeded(name: str) -> bool:
    return name.lower().endswith(".ovr")


def keys(image_name: str) -> set[str]:
    """A sidecar's ending follows the image's own, or takes its place."""
    name = _folded(image_name)
    return {name, name.removesuffix(PurePosixPath(name).suffix)}


def suits(sidecar: str, image: str) -> bool:
    """Of two whose keys agree. A world file's ending is made from its image's: .png has .pgw."""
    ending, own = (PurePosixPath(name).suffix[1:].lower() for name in (sidecar, image))
    allowed = {"wld", f"{own}w", f"{own[:2]}w", f"{own[:1]}{own[-1:]}w", f"{own[:3]}w"}
    return KINDS.get(ending) != "world" or ending.removesuffix("x") in allowed


def paths_beside(image: Path) -> dict[Path, bytes]:
    """Its sidecars, with their contents."""
    # Most images have none, and a string is probed several times as fast as a Path.
    stems = (str(image), str(image).removesuffix(image.suffix))
    names = {f"{stem}.{ending}" for stem in stems for ending in _endings_for(image.suffix)}
    found = {}
    for path in map(Path, sorted(filter(os.path.isfile, {*names, f"{stems[1]}-tif.hdr"}))):
        with suppress(OSError), path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
            if KINDS.get(path.suffix[1:].lower()) != "instrument" or is_instruments(content):
                found[path] = content
    return found


@lru_cache
def _endings_for(suffix: str) -> list[str]:
    endings = [e for e in KINDS if suits(f"_.{e}", f"_{suffix}") and not is_unneeded(f".{e}")]
    return endings + [ending.upper() for ending in endings]


def beside(image: Path) -> Extras:
    return extras({path.name: content for path, content in paths_beside(image).items()})


def extras(contents: Mapping[str, bytes]) -> Extras:
    """From an image's sidecars, by name. It raises for one that cannot be read."""
    found, fields = {name: kind_and_key(name) for name in contents}, dict[str, object]()
    for wanted in _ORDER:
        for name in (name for name, about in found.items() if about and about[0] == wanted):
            fields |= _fields(name, wanted, contents[name])
    fields.setdefault("transform", fields.pop(_LAST_RESORT, ()))
    return Extras(**fields)  # type: ignore[arg-type]


def is_instruments(content: bytes) -> bool:
    """Whether a text file is a microscope's, and not someone's notes."""
    return bool(_instrument(content))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _fields(name: str, kind: str, content: bytes) -> dict[str, object]:
    if kind == "instrument":
        return _instrument(content)
    if len(content) > MAX_BYTES:
        raise UnreadableFileError(f"{name} is larger than the limit of 16 MB for a sidecar.")
    try:
        return dict(_READERS[kind](content))
    except (ValueError, TypeError, KeyError, ElementTree.ParseError, UnreadableFileError) as error:
        raise UnreadableFileError(f"{name} cannot be read as {_TITLES[kind]}.") from error


def _world(content: bytes) -> Iterator[tuple[str, object]]:
    """Its last two numbers are the centre of the first pixel."""
    a, d, b, e, x, y = map(float, content.decode("utf-8-sig").replace(",", ".").split()[:6])
    yield "transform", _checked(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)


def _system(content: bytes) -> Iterator[tuple[str, object]]:
    if text := content.decode("utf-8-sig", "replace").strip():
        yield "crs", _as_wkt(text)


def _auxiliary(content: bytes) -> Iterator[tuple[str, object]]:
    root = ElementTree.fromstring(content)
    if system := root.findtext("SRS"):
        yield from (("crs", _as_wkt(system)), ("overrides", True))
    if numbers := root.findtext("GeoTransform"):
        c, a, b, f, d, e = map(float, numbers.split(","))
        yield from (("transform", _checked(a, b, c, d, e, f)), ("overrides", True))
    elif (listed := root.find("GCPList")) is not None:
        points = [[float(one.attrib[n]) for n in ("Pixel", "Line", "X", "Y")] for one in listed]
        if place := placing.fitted("", points):
            yield from (("transform", place.transform), ("overrides", True))
            if system := listed.get("Projection"):
                yield "crs", _as_wkt(system)
    elif (arcgis := root.find(".//GeodataXform")) is not None:
        yield from _from_arcgis(arcgis)
    if value := root.findtext("PAMRasterBand/NoDataValue"):
        yield "no_data", repr(float(value))


def _from_arcgis(element: ElementTree.Element) -> Iterator[tuple[str, object]]:
    """Its rows count downwards from 0. Beside a world file, its points are not in pixels."""
    if system := element.findtext("SpatialReference/WKT"):
        yield "crs", _as_wkt(system)
    pixels, places = (
        np.reshape([float(one.text or "") for one in element.iterfind(f"{name}/Double")], (-1, 2))
        for name in ("SourceGCPs", "TargetGCPs")
    )
    if place := placing.fitted("", np.hstack([np.abs(pixels), places]).tolist()):
        yield _LAST_RESORT, place.transform


def _mask(content: bytes) -> Iterator[tuple[str, object]]:
    from retrieval.imaging.gdal import open_bands

    with open_bands(content):
        yield "mask", content


def _instrument(content: bytes) -> dict[str, object]:
    """Hitachi's, JEOL's or Tescan's. Their keys are ASCII, in one or two bytes a letter."""
    text = re.sub(rb"\xb5|\xc2\xb5|\xce\xbc|\x83\xca", b"u", content.replace(b"\0", b""))

    def value(pattern: str) -> str:
        found = re.search(pattern.encode(), text, re.MULTILINE)
        return found[1].decode("latin-1") if found else ""

    with suppress(ValueError, ZeroDivisionError):
        if b"[SemImageFile]" in text:
            size = 1e-9 * float(value(r"^PixelSize=([\d.]+)"))
            maker, width = "Hitachi", value(r"^DataSize=(\d+)")
        elif b"$$SM_MICRON_BAR" in text:
            length = scale.parse_length(value(r"\$\$SM_MICRON_MARKER +(.+)")) or 0
            size = length / float(value(r"\$\$SM_MICRON_BAR +([\d.]+)"))
            maker, width = "JEOL", value(r"\$CM_FULL_SIZE +(\d+)")
        else:
            size, maker, width = float(value(r"^PixelSizeX=([\d.eE+-]+)")), "Tescan", ""
        if scale.plausible(size):
            return {"pixel_size": size, "stated_width": int(width or 0), "instrument": maker}
    return {}


def _checked(*transform: float) -> tuple[float, ...]:
    if not placing.checked("", transform):
        raise ValueError("It places nothing.")
    return transform


def _as_wkt(text: str) -> str:
    """Only as well-known text: GDAL would take other input for a file's name, or an address."""
    from rasterio.crs import CRS

    if code := re.fullmatch(r"EPSG:(\d+)", text.strip()):
        return CRS.from_epsg(int(code[1])).to_wkt()
    return CRS.from_wkt(text.strip()).to_wkt()


_READERS = {"world": _world, "system": _system, "auxiliary": _auxiliary, "mask": _mask}
_TITLES = {
    "world": "a world file of six numbers",
    "system": "a coordinate system in well-known text",
    "auxiliary": "GDAL's auxiliary XML",
    "mask": "a mask",
}
