"""Real processes: the `texsite` command on a data folder of its own."""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest
from django.test import Client

from retrieval.services import people


def program(*names):
    """A system program. Without it a test is skipped, except in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"needs {names[0]} on PATH")


def signed_in(user):
    """A client that both pages and the API know."""
    client = Client(headers={"Authorization": f"Bearer {people.issue_token(user, 'tests')}"})
    client.force_login(user)
    return client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "TEXSITE_DATA_DIR": str(folder / "data"),
            "TEXSITE_WORKERS": "2",
        }
        self.log = folder / "serve.log"

    def command(self, *arguments):
        return [sys.executable, "-m", "texsite", *map(str, arguments)]

    def run(self, *arguments):
        command = self.command(*arguments)
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300
        )

    def json(self, *arguments, status=0):
        done = self.run(*arguments, "--json")
        assert done.returncode == status, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def python(self, code):
        """What some code prints when it runs inside the site."""
        done = self.run("shell", "--no-imports", "-c", code)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def token(self):
        """An API token of a new admin."""
        return self.python(
            "from django.contrib.auth.models import User; from retrieval.services import people;"
            "print(people.issue_token(User.objects.create_superuser('program'), 'tests'))"
        )

    def sql(self, query):
        path = self.folder / "data" / "texsite.sqlite3"
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            return database.execute(query).fetchall()

    @contextmanager
    def serving(self, *options):
        with self.log.open("w") as log:
            command = self.command("serve", "--port", "0", *options)
            self.server = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            wait_for(lambda: "Ctrl-C" in self.log.read_text() or self.server.poll() is not None)
            assert self.server.poll() is None, self.log.read_text()
            self.url, *links = re.findall(r"http://\S+", self.log.read_text())
            self.welcome_link = links[0] if links else None
            yield self
        finally:
            self.server.terminate()
            self.server.wait(30)
