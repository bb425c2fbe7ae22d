"""Very small, very large and hostile files, through the command line, within a memory limit."""

import json
import resource
import struct
import subprocess
import zipfile
import zlib

import numpy as np
from PIL import Image

from tests.formats import RGB, SAVED
from tests.samples import encode, few_materials, truncated_jpeg, write


def within(gigabytes, site, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1024**3),) * 2)

    command = site.command(*arguments, "--collection", "c", "--json")
    done = subprocess.run(command, env=site.environment, preexec_fn=limit, capture_output=True)
    assert b"Traceback" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def png(width, height, rows):
    """An RGB PNG from rows of bytes, which need not be as many as it declares."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    packer = zlib.compressobj(1)
    packed = b"".join(map(packer.compress, rows)) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", packed) + chunk(b"IEND", b"")


def enlarged(pixels, factor):
    for row in pixels:
        yield b"\0" + row.repeat(factor, axis=0).tobytes()
        yield (b"\2" + bytes(row.size * factor)) * (factor - 1)


def test_a_dot_a_strip_and_a_350_megapixel_scan_work_within_2_gb(site):
    site.environment["TEXSITE_WORKERS"] = "1"  # The worst case: one process reads them all.
    side = 73 * len(RGB)
    strip = Image.fromarray(np.tile(RGB[..., ::-1], (141, 4, 1))[:36_000, :790])
    files = {
        "dot.png": encode(RGB[:1, :1]),
        "strip.jpg": encode(strip, "JPEG"),
        "scan.png": png(side, side, enlarged(RGB, 73)),
    }
    assert side**2 > 349e6
    folder = write(site.folder / "in", files | few_materials(["moss", "oak"], 2))
    assert within(2, site, "ingest", folder) == [{"added": 7, "duplicates": 0, "refused": []}]
    assert site.sql("SELECT count(*) FROM retrieval_windows") == [(2,)]
    queries = [folder / "dot.png", folder / "strip.jpg"]
    queries += write(site.folder / "twins", SAVED).iterdir()
    firsts = [answer["results"][0]["name"] for answer in within(2, site, "search", *queries)]
    assert firsts == ["dot.png", "strip.jpg", *["scan.png"] * len(SAVED)]


def test_files_past_the_limits_are_refused_by_name_in_little_memory(site):
    files = {
        "huge.png": png(60_000, 60_000, [b"\0"]),
        "cut.jpg": truncated_jpeg(),
        "text.jpg": b"a",
    }
    folder = write(site.folder / "in", files)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", bytes(1000))
        archive.infolist()[0].file_size = 50 * 1024**3
    with zipfile.ZipFile(folder / "escape.zip", "w") as archive:
        archive.writestr("../../outside.png", encode(RGB))
    [receipt] = within(1, site, "ingest", folder)
    causes = {"huge.png": "megapixels", "cut.jpg": "cut short", "text.jpg": "not an image"}
    causes["bomb.zip"] = "times its size"
    assert {
        r["name"]: causes[r["name"]] in r["reason"] for r in receipt["refused"]
    } == dict.fromkeys(causes, True)
    assert site.sql("SELECT path FROM retrieval_image WHERE state = 'ready'") == [("outside.png",)]
    assert not list(site.folder.parent.rglob("outside.png"))
