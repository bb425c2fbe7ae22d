"""A ZIP's members: their true names, and the compression that `zipfile` lacks."""

import copy
import io
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import inflate64

from retrieval.errors import UnreadableFileError

ENCODINGS = {
    "utf-8": "Unicode",
    "cp437": "English",
    "cp850": "Western European",
    "cp852": "Central European",
    "cp866": "Cyrillic",
    "cp737": "Greek",
    "cp857": "Turkish",
    "cp775": "Baltic",
    "cp862": "Hebrew",
    "cp720": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gbk": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "cp1252": "Western European, from Linux",
}
"""Those in which Windows and older tools write names."""
_UTF8_FLAG, _UNICODE_PATH, _DEFLATE64 = 0x800, 0x7075, 9
_WINDOWS = (0, 10, 11, 14)
"""Its numbers as the system that made a ZIP."""
_STEP = 2048
"""Of packed bytes. Deflate64 can make 30,000 of one."""


class UnknownEncodingError(UnreadableFileError):
    def __init__(self, readings: dict[str, str]) -> None:
        """`readings` is one of the names under each encoding that fits all."""
        shown = "; ".join(f"{name}: {text}" for name, text in readings.items())
        super().__init__(
            "The ZIP does not say which encoding its names have. "
            f"Add it again, and choose one ({shown})."
        )
        self.readings = readings


def names(members: Sequence[ZipInfo], encoding: str = "") -> list[str]:
    """As the ZIP declares them. macOS and Linux write UTF-8 without saying so."""
    found = list(map(_declared_or_raw, members))
    raw = [name for name in found if isinstance(name, bytes) and not name.isascii()]
    is_in_doubt = raw and any(member.create_system in _WINDOWS for member in members)
    for tried in [*([] if is_in_doubt else ["utf-8"]), *ENCODINGS.keys() & {encoding}]:
        with suppress(UnicodeError):
            return [name.decode(tried) if isinstance(name, bytes) else name for name in found]
    readings, sample = {}, max(raw, key=len)
    for tried in ENCODINGS:
        with suppress(UnicodeError):
            b"/".join(raw).decode(tried)
            readings[tried] = sample.decode(tried)[-60:]
    raise UnknownEncodingError(readings)


def open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.compress_type != _DEFLATE64:
        return archive.open(member)
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
    del packed.CRC  # It is of the unpacked bytes.
    return io.BufferedReader(_Inflating(archive.open(packed), member))


def _declared_or_raw(member: ZipInfo) -> str | bytes:
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    raw, extra = member.orig_filename.encode("cp437"), member.extra
    while len(extra) >= 4:
        kind, length = struct.unpack("<HH", extra[:4])
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        # A tool that renames a member may leave the field behind, which its checksum shows.
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BL", 1, zlib.crc32(raw)):
            return field[5:].decode(errors="replace")
    return raw


class _Inflating(io.RawIOBase):
    def __init__(self, packed: IO[bytes], member: ZipInfo) -> None:
        self._packed, self._member, self._inflater = packed, member, inflate64.Inflater()
        self._ready, self._size, self._checksum = io.BytesIO(), 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            packed = self._packed.read(_STEP)
            if not packed or self._size > self._member.file_size:
                if (self._size, self._checksum) != (self._member.file_size, self._member.CRC):
                    raise BadZipFile("its checksum is wrong")
                break
            try:
                data = self._inflater.inflate(packed)
            except ValueError as error:
                raise BadZipFile("its packed data is damaged") from error
            self._size, self._checksum = self._size + len(data), zlib.crc32(data, self._checksum)
            self._ready = io.BytesIO(data)
        return count
