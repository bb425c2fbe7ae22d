"""A throw-away site, driven through the `texsite` command."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


@dataclass(frozen=True)
class Site:
    folder: Path

    def start(self, *arguments: object) -> "subprocess.Popen[str]":
        environment = os.environ | {"TEXSITE_DATA_DIR": str(self.folder / "data")}
        command = [sys.executable, "-m", "texsite", *map(str, arguments)]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    def run(self, *arguments: object) -> list[Any]:
        process = self.start(*arguments, "--json")
        output, _ = process.communicate()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return [json.loads(line) for line in output.splitlines()]


@contextmanager
def new_site() -> Iterator[Site]:
    with TemporaryDirectory() as folder:
        yield Site(Path(folder))
