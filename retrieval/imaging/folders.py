"""Looking at a folder that is indexed in place. No symbolic link leads out of it."""

import os
import stat
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

from retrieval.errors import UnreadableFileError
from retrieval.imaging.files import is_system_file


@dataclass
class Listing:
    stamps: dict[str, str] = field(default_factory=dict)
    """By each file's path below the folder, its size and time of change."""
    mounts: list[str] = field(default_factory=list)
    """The folders on which another file system is mounted, each ending in a slash."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Folders that could not be listed, each ending in a slash, with the cause."""


def list_files(root: Path, left_out: Path) -> Listing:
    """Every file below a resolved folder. It raises OSError if that itself cannot be listed."""
    listing, pending = Listing(), [("", root.stat().st_dev)]
    while pending:
        folder, device = pending.pop()
        try:
            for entry in list(os.scandir(root / folder)):
                name = folder + entry.name
                if is_system_file(entry.name) or entry.path == str(left_out):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    own_device = Path(entry).stat().st_dev  # On Windows, the entry's own is 0.
                    pending.append((f"{name}/", own_device))
                    if own_device != device:
                        listing.mounts.append(f"{name}/")
                elif _is_file_inside(entry, root):
                    listing.stamps[name] = _stamp(entry.stat())
        except OSError as error:
            if not folder:
                raise
            listing.unreadable[folder] = str(error.strerror)
    return listing


def open_unchanged(root: Path, name: str, stamp: str) -> BufferedReader:
    """A file of a listing, if it is still what was listed."""
    path = Path(os.path.realpath(root / name))
    if path.is_relative_to(root) and stat.S_ISREG(path.stat().st_mode):
        file = path.open("rb")
        if _stamp(os.fstat(file.fileno())) == stamp:
            return file
        file.close()
    raise UnreadableFileError("The file has changed since its folder was scanned.")


def size_in(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def _is_file_inside(entry: os.DirEntry[str], root: Path) -> bool:
    if not entry.is_symlink():
        return entry.is_file()
    target = Path(os.path.realpath(entry))
    return target.is_relative_to(root) and target.is_file()


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"
