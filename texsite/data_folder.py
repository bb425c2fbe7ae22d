"""The folder that holds all of a site's state."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def prepare(folder: Path) -> Path:
    """Create the folder, for its owner alone, and return its absolute path."""
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("queue", "queue-outbox", "incoming"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        # SQLite would create it readable by all, and it holds sessions and password hashes.
        if not (folder / "texsite.sqlite3").exists():
            (folder / "texsite.sqlite3").touch(mode=0o600)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} as the data folder: {error.strerror}. "
            "Set TEXSITE_DATA_DIR to a folder that you can write to."
        ) from error
    return folder


def secret_key(folder: Path) -> str:
    """The site's secret key, generated on first use."""
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
