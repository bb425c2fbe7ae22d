"""Images to test with."""

import os
import zipfile
from functools import cache, partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from retrieval import models
from retrieval.demo import material_files
from retrieval.imaging import Picture
from retrieval.imaging.files import Entry
from retrieval.methods import get_method
from retrieval.services.search import results

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def real_data(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs the third-party images in ../shared/data/{name}")
    return SHARED / name


def installed(name):
    """A method. Without its extra a test is skipped, except in CI."""
    method = get_method(name)
    if method.unavailable_reason():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the {name} extra")
    return method


def grating(angle, period=12, shape=(128, 128)):
    """Lines that run at `angle` degrees counter-clockwise from horizontal, from 28 to 228."""
    rows, x = np.indices(shape)
    across = x * np.sin(np.radians(angle)) + rows * np.cos(np.radians(angle))
    return (128 + 100 * np.cos(2 * np.pi * across / period)).astype(np.float32)


def noise(seed=0, shape=(128, 128)):
    return np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)


def picture(levels):
    pixels = levels.round().astype(np.uint8)
    return Picture(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))


def encode(image, format="PNG", **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image.round().astype(np.uint8))
    file = BytesIO()
    image.copy().save(file, format, **options)
    return file.getvalue()


def entry(name, data):
    return Entry(name, partial(BytesIO, data))


def zip_with_name(raw, content=b"x", extra=b""):
    """`zipfile` would declare any name that is not ASCII."""
    member = zipfile.ZipInfo("~" * len(raw))
    member.extra = extra
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(member, content)
    return file.getvalue().replace(b"~" * len(raw), raw)


@cache
def materials():
    """The demo's twelve surfaces at twelve angles, by path."""
    return dict(sorted(material_files()))


def few_materials(kinds=("brick", "denim", "oak"), cuts=4):
    names = [f"{kind}/{kind}-{cut + 1:02}.jpg" for kind in kinds for cut in range(cuts)]
    return {name: materials()[name] for name in names}


def library_and_batch():
    """Three examples each of brick, denim and oak, and in `new` three more, and four of moss."""
    more = (
        few_materials(cuts=6).keys() - few_materials(cuts=3).keys() | few_materials(["moss"]).keys()
    )
    batch = {f"new/{name.partition('/')[2]}": materials()[name] for name in sorted(more)}
    return few_materials(cuts=3) | batch


def truncated_jpeg():
    data = encode(noise(), "JPEG")
    return data[: len(data) // 2]


def damaged_png():
    """It ends as it should, so only decoding shows the damage."""
    data = encode(noise())
    return data[:100] + bytes(100) + data[200:]


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def mosaic(kinds, side=300):
    """A 2 x 2 mosaic of the demo's surfaces, each mirrored out to `side` pixels."""
    cuts = [np.asarray(Image.open(BytesIO(materials()[f"{k}/{k}-01.jpg"]))) for k in kinds]
    cells = [np.pad(cut, ((0, side), (0, side), (0, 0)), "reflect")[:side, :side] for cut in cuts]
    return encode(np.vstack([np.hstack(cells[:2]), np.hstack(cells[2:])]), "JPEG", quality=92)


def mosaics():
    return {
        "one.jpg": mosaic(["brick", "denim", "moss", "oak"]),
        "two.jpg": mosaic(["sand", "linen", "leather", "herringbone"]),
    }


def changed(data, change):
    return encode(change(Image.open(BytesIO(data))), "JPEG", quality=80)


def hits(search):
    return results.hits_among(models.Image.objects.all(), search)


def paths(search):
    return [hit.image.path for hit in hits(search)]
