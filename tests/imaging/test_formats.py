"""Files as people save them, judged by their pixels."""

import random
import sys
import zipfile
from contextlib import suppress
from io import BytesIO

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from retrieval.errors import TexsiteError, UnreadableFileError
from retrieval.imaging import Box, bitmaps, files, read_header, read_picture
from tests.formats import RGB, SAVED
from tests.micrographs import tiff
from tests.rasters import geotiff, landscape
from tests.samples import encode, entry, real_data


def pixels(data, **options):
    return read_picture(BytesIO(data), **options).pixels.astype(float)


@pytest.mark.parametrize("kind", SAVED)
def test_each_way_of_saving_gives_the_pixels(kind):
    assert np.abs(pixels(SAVED[kind]) - RGB).mean() < (12 if "narrow" in kind else 5)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "16-bit TIFF"])
def test_a_crop_is_of_the_upright_image(kind, orientation):
    stored, exif = RGB[:160], Image.Exif()
    exif[274] = orientation
    jpeg = encode(stored, "JPEG", exif=exif, quality=98, subsampling=0)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(BytesIO(jpeg))))
    deep = tiff(stored * 257.0, np.uint16, extratags=[(274, "H", 1, orientation, True)])
    data, box = jpeg if kind == "JPEG" else deep, Box(10, 30, 100, 60)
    assert read_header(BytesIO(data))[1:3] == upright.shape[1::-1]
    assert np.abs(pixels(data, crop=box) - upright[box.slices]).mean() < 2


def test_a_deep_tiffs_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"gXYZ", b"rXYZ").replace(b"temp", b"gXYZ")
    data = tiff(RGB[..., [1, 0, 2]] * 257.0, np.uint16, iccprofile=swapped)
    assert np.abs(pixels(data) - RGB).mean() < 2


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16", "F"])
def test_strips_give_what_one_piece_does(mode, monkeypatch):
    image = Image.fromarray(RGB).resize((1500, 1300))
    deep = mode in ("I;16", "F")
    data = encode(
        image.convert("L").convert("I").convert(mode) if deep else image.convert(mode), "TIFF"
    )
    whole = pixels(data, side=64, crop=Box(100, 50, 1300, 1200))
    monkeypatch.setattr(bitmaps, "_STRIP", 50_000)
    assert np.abs(pixels(data, side=64, crop=Box(100, 50, 1300, 1200)) - whole).mean() < 3


def test_heic_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, pillow_heif.__name__, None)
    with pytest.raises(UnreadableFileError, match="make heic"):
        pixels(SAVED["HEIC"])


def test_all_of_pngsuite_agrees_with_libpng():
    paths = sorted(real_data("formats/pngsuite").glob("[!x]*.png"))
    assert len(paths) > 100
    for path in paths:
        picture = read_picture(path, keeps_canvas=True)
        expected = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        alpha = np.asarray(Image.open(path).convert("RGBA"))[..., 3]
        shown = (alpha == alpha.max()) & (True if picture.valid is None else picture.valid)
        assert np.abs(picture.pixels[shown] - expected[shown].astype(float)).mean() < 2, path.name


def test_real_files_of_one_picture_agree():
    folder = real_data("formats/pillow")
    reference = read_picture(folder / "hopper.png").pixels.astype(float)
    for name in ("Lab.tif", "avif", "bmp", "gif", "jpg", "ppm", "tif", "webp"):
        assert np.abs(read_picture(folder / f"hopper.{name}").pixels - reference).mean() < 6, name
    assert read_header(real_data("formats/heic") / "arrow.heic")[1:3] == (3024, 4032)


def archive(members):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return file.getvalue()


def names(name, data):
    return [one.name for one in files.unpack(entry(name, data))]


def test_content_decides_what_is_a_zip():
    assert names("photos.jpg", archive({"a.png": b""})) == ["a.png"]
    assert names("photo.zip", encode(RGB)) == ["photo.zip"]
    assert names("a.docx", archive({"[Content_Types].xml": b"", "a.png": b""})) == ["a.docx"]


def test_names_in_a_zip_survive():
    wanted = ["a/x.png", "b/x.png", "木目/é🌲.png"]
    assert names("a.zip", archive(dict.fromkeys(wanted, b""))) == wanted
    unflagged = archive({"XXXXXX.png": b""}).replace(b"XXXXXX", "木目".encode())
    assert names("from a Mac.zip", unflagged) == ["木目.png"]


@pytest.mark.filterwarnings("ignore")
def test_mangled_files_are_read_or_refused():
    seeds = [*SAVED.values(), geotiff(landscape()), archive({"a/b.png": encode(RGB[:20])})]
    chance, read = random.Random(0), 0
    for _ in range(600):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 6)):
            place = chance.choice([chance.randrange(300), -chance.randrange(1, 200)])
            data[place] = chance.choice([0, 255, chance.randrange(256)])
        for one in files.unpack(entry("a", bytes(data[: chance.choice([None, None, 150, 3000])]))):
            with suppress(TexsiteError, *files.READ_ERRORS), one.open() as file:
                content = BytesIO(file.read())
                if np.prod(read_header(content)[1:3]) < 10**7:
                    read += read_picture(content).measures.directionality >= 0
    assert 50 < read < 550
