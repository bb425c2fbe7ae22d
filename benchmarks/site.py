"""A throw-away site, driven through the `texsite` command."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Page, sync_playwright


@dataclass(frozen=True)
class Site:
    folder: Path
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def database(self) -> Path:
        return self.folder / "data/texsite.sqlite3"

    def sql(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self.database, timeout=30)) as database:
            return database.execute(query).fetchall()

    def python(self, code: str) -> str:
        return self.start("shell", "--no-imports", "-c", code).communicate()[0]

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        environment = os.environ | self.settings | {"TEXSITE_DATA_DIR": str(self.folder / "data")}
        command = [sys.executable, "-m", "texsite", *map(str, arguments)]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    def run(self, *arguments: object) -> list[Any]:
        process = self.start(*arguments, "--json")
        output, _ = process.communicate()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return [json.loads(line) for line in output.splitlines()]


@contextmanager
def new_site(**settings: str) -> Iterator[Site]:
    with TemporaryDirectory() as folder:
        yield Site(Path(folder), settings)


@contextmanager
def signed_in(site: Site) -> Iterator[tuple[Page, str, int]]:
    """Serve the site. Gives a page of its first admin, its URL and the server's process id."""
    with site.start("serve", "--port", 0) as server, sync_playwright() as playwright:
        try:
            link = next(line.strip() for line in server.stdout or [] if "/welcome/" in line)
            page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
            page.goto(link)
            for name, text in (("username", "admin"), ("password1", link), ("password2", link)):
                page.fill(f"[name={name}]", text[-20:])
            page.get_by_role("button").click()
            page.get_by_role("link", name="New collection").wait_for()
            yield page, re.sub("welcome/.*", "", link), server.pid
        finally:
            server.terminate()
