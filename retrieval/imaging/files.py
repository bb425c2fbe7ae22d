"""Walking files, folders and ZIPs down to the single files in them."""

import hashlib
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import ZipInfo

from retrieval.errors import UnreadableFileError
from retrieval.imaging import zips

MAX_BYTES = 64 * 1024**3
MAX_ZIP_ENTRIES = 500_000
# A ZIP may hold a gigabyte plus this many times its own size. Plain scans compress about tenfold.
MAX_ZIP_EXPANSION = 200

# zipfile reports encryption as RuntimeError, and an unknown compression as a subclass of it.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
IMAGE_ENDING = re.compile(
    r"\.(jpe?g|png|tiff?|webp|avif|gif|bmp|jp2|j2k|jxl|p[bgpn]m|hei[cf]|svs"
    r"|dng|cr[23]|nef|arw|raf|orf|rw2|pef)$",
    re.IGNORECASE,
)
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}
_SYSTEM_FILES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".thumbnails", ".trash"}
_SYSTEM_FILES |= {".trashes", ".appledouble", "$recycle.bin", "system volume information"}
# Synology's and QNAP's thumbnails, bins and snapshots.
_SYSTEM_FILES |= {"@eadir", "#recycle", "#snapshot", ".snapshot"}
_SYSTEM_FILES |= {".@__thumb", "@recycle", ".@recycle", "@recently-snapshot"}


@dataclass(frozen=True)
class Entry:
    """A file that has not been read yet. Open it before asking for the next."""

    name: str
    open: Callable[[], IO[bytes]]


def walk(path: Path, zip_encoding: str = "") -> Iterator[Entry]:
    """The files at a path, in order, named by their place below it."""
    files = list_folder(path) if path.is_dir() else [(path.name, path)]
    for name, file in files:
        yield from unpack(Entry(name, partial(open_file, file)), zip_encoding)


def list_folder(folder: Path) -> list[tuple[str, Path]]:
    """Every file below a folder with its relative name, and every folder that cannot be listed."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=lambda e: found.append(Path(e.filename))):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found.extend(Path(parent, name) for name in names + links)
    return sorted((path.relative_to(folder).as_posix(), path) for path in found)


def unpack(entry: Entry, zip_encoding: str = "") -> Iterator[Entry]:
    """The entry under a clean name or, for a ZIP, its members. System files are skipped."""
    name = clean_name(entry.name)
    if is_system_file(name):
        return
    try:
        with entry.open() as file:
            is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
            file.seek(0)
            archive = zipfile.ZipFile(file) if is_zip else None
            # A Word or Excel file is a ZIP too, and its pictures are not what was meant.
            if archive is None or _DOCUMENT_PARTS & archive.NameToInfo.keys():
                yield Entry(name, partial(_rewound, file))
                return
            folder = name.rpartition("/")[0]
            for inner, member in _members(archive, file.seek(0, os.SEEK_END), zip_encoding):
                opener = partial(zips.open_member, archive, member)
                yield Entry(clean_name(f"{folder}/{inner}"), opener)
    except UnreadableFileError as error:
        yield Entry(name, partial(_raise, error))
    except OSError as error:
        reason = f"The file cannot be read: {error.strerror or error}."
        yield Entry(name, partial(_raise, UnreadableFileError(reason)))
    except (*READ_ERRORS, ValueError) as error:
        yield Entry(name, partial(_raise, UnreadableFileError(f"The ZIP cannot be read: {error}.")))


def clean_name(name: str) -> str:
    """A relative path with forward slashes, in composed Unicode, without control characters."""
    text = unicodedata.normalize("NFC", name.replace("\\", "/"))
    # Python keeps a byte that is no UTF-8 as a surrogate. Its number keeps two such names apart.
    text = re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", text)
    text = "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return "/".join(part for part in text.split("/") if part not in ("", ".", "..")) or "image"


def sha256_of(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def is_system_file(name: str) -> bool:
    parts = PurePosixPath(name.lower()).parts
    return any(part in _SYSTEM_FILES or part.startswith(("._", ".trash-")) for part in parts)


def _members(archive: zipfile.ZipFile, size: int, encoding: str) -> list[tuple[str, ZipInfo]]:
    members = archive.infolist()
    if len(members) > MAX_ZIP_ENTRIES:
        raise UnreadableFileError(f"The ZIP holds more than {MAX_ZIP_ENTRIES:,} files.")
    if sum(member.file_size for member in members) > 1024**3 + MAX_ZIP_EXPANSION * size:
        raise UnreadableFileError(f"The ZIP unpacks to over {MAX_ZIP_EXPANSION} times its size.")
    named = zip(zips.names(members, encoding), members, strict=True)
    kept = [
        (clean_name(name), member)
        for name, member in named
        if not name.endswith(("/", "\\")) and not is_system_file(clean_name(name))
    ]
    if not kept:
        raise UnreadableFileError("The ZIP holds no files.")
    return sorted(kept, key=lambda one: one[0])


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def open_file(path: Path) -> BufferedReader:
    if path.is_symlink() and path.is_dir():
        raise UnreadableFileError("This is a link to a folder. Add that folder by its own path.")
    if path.exists() and not (path.is_file() or path.is_dir()):  # Reading a pipe would never end.
        raise UnreadableFileError("This is not a regular file.")
    return path.open("rb")


def _raise(error: UnreadableFileError) -> IO[bytes]:
    raise error
