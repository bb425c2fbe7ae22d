"""Local file storage in which a file is either whole or absent."""

import os
import tempfile
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class AtomicStorage(FileSystemStorage):
    """Publishes by rename. If `durable`, the bytes reach the disk first."""

    def __init__(self, location: Path, durable: bool = False) -> None:
        super().__init__(location, allow_overwrite=True)
        self.durable = durable

    def _save(self, name: str, content: File[Any]) -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".draft")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(content.chunks())
                if self.durable:
                    file.flush()
                    os.fsync(descriptor)
            Path(draft).replace(target)
        except BaseException:
            Path(draft).unlink(missing_ok=True)
            raise
        return name
