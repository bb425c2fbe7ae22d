"""One picture, saved in many ways."""

from io import BytesIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from tests.micrographs import tiff
from tests.samples import encode, materials

PICTURE = ImageOps.autocontrast(
    Image.open(BytesIO(materials()["brick/brick-01.jpg"])), preserve_tone=True
)
RGB = np.asarray(PICTURE)
_OTHER = Image.open(BytesIO(materials()["moss/moss-01.jpg"]))
_TO_LAB = ImageCms.buildTransform(*map(ImageCms.createProfile, ("sRGB", "LAB")), "RGB", "LAB")


def _heic():
    pillow_heif.from_pillow(PICTURE).save(file := BytesIO(), quality=90)
    return file.getvalue()


def _with_opencv(ending, levels):
    return cv2.imencode(ending, levels[..., ::-1].astype(np.uint16))[1].tobytes()


SAVED = {
    "progressive JPEG": encode(PICTURE, "JPEG", progressive=True, quality=95),
    "CMYK JPEG": encode(PICTURE.convert("CMYK"), "JPEG", quality=95),
    "MPO": encode(PICTURE, "MPO", save_all=True, append_images=[_OTHER.copy()], quality=95),
    "16-bit PNG": _with_opencv(".png", RGB * 257.0),
    "12-in-16-bit PNG": _with_opencv(".png", RGB * 16.0),
    "12-in-16-bit PPM": _with_opencv(".ppm", RGB * 16.0),
    "BigTIFF": tiff(RGB * 1.0, bigtiff=True),
    "multi-page TIFF": encode(PICTURE, "TIFF", save_all=True, append_images=[_OTHER.copy()]),
    "Lab TIFF": encode(_TO_LAB.apply(PICTURE), "TIFF", icc_profile=None),
    "five-band TIFF": tiff(
        np.dstack([RGB * 16.0, RGB[..., :2]]),
        np.uint16,
        photometric="minisblack",
        planarconfig="contig",
    ),
    "narrow signed TIFF": tiff(RGB * 3.0 - 9000, np.int16, photometric="rgb"),
    "float TIFF": tiff(RGB * 1.0, np.float32, photometric="rgb"),
    "WebP": encode(PICTURE, "WEBP", quality=95),
    "AVIF": encode(PICTURE, "AVIF", quality=90),
    "HEIC": _heic(),
    "GIF": encode(PICTURE, "GIF"),
    "BMP": encode(PICTURE, "BMP"),
    "JPEG 2000": encode(PICTURE, "JPEG2000"),
}
