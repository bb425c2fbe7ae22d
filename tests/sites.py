"""Real processes: the `texsite` command on a data folder of its own."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import psycopg
import pytest
import redis
from django.test import Client

from retrieval.services.people import accounts

DATABASE_URL = os.environ.get("TEXSITE_TEST_DATABASE_URL")
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_PORTS = iter(range(21_000 + 200 * _WORKER, 21_200 + 200 * _WORKER))


def program(*names):
    """A system program. Without it a test is skipped, except in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"needs {names[0]} on PATH")


def certify(folder):
    """A key and a self-signed certificate for 127.0.0.1."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *make, *subject], check=True, capture_output=True)
    return key, certificate


def signed_in(user):
    """A client that both pages and the API know."""
    client = Client(headers={"Authorization": f"Bearer {accounts.issue_token(user, 'tests')}"})
    client.force_login(user)
    return client


def free_port():
    """Below those that the system hands out, of which any connection might take it meanwhile."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def needs_services():
    if not DATABASE_URL:
        pytest.skip("needs PostgreSQL and Redis: run it through .ci/with-services")


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [pid for child in children for pid in descendants(child)]


@cache
def _migrated_database():
    """Copying it is much quicker than migrating for each test."""
    data = Path(os.environ["TEXSITE_DATA_DIR"], "template")
    environment = os.environ | {"TEXSITE_DATA_DIR": str(data), "TEXSITE_DATABASE_URL": ""}
    subprocess.run([sys.executable, "-m", "texsite", "migrate", "-v0"], env=environment, check=True)
    return data / "texsite.sqlite3"


class Site:
    """On SQLite, or on PostgreSQL and Redis when the tests run through `.ci/with-services`."""

    def __init__(self, folder, *, on_services=True, migrated=False):
        self.folder, self.log, self.data = folder, folder / "serve.log", folder / "data"
        self.environment = os.environ | {
            "TEXSITE_DATA_DIR": str(self.data),
            "TEXSITE_WORKERS": "2",
            "TEXSITE_DATABASE_URL": "",
            "TEXSITE_REDIS_URL": "",
        }
        folder.mkdir(exist_ok=True)
        if DATABASE_URL and on_services:
            self._use_services()
        elif migrated:
            self.data.mkdir(mode=0o700)
            shutil.copy(_migrated_database(), self.data)

    def _use_services(self):
        name = f"site_{uuid.uuid4().hex}"
        with psycopg.connect(DATABASE_URL, autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name}")
        number = 1 + _WORKER
        self.environment["TEXSITE_DATABASE_URL"] = f"{DATABASE_URL.rpartition('/')[0]}/{name}"
        self.environment["TEXSITE_REDIS_URL"] = f"{os.environ['TEXSITE_TEST_REDIS_URL']}/{number}"
        redis.from_url(self.environment["TEXSITE_REDIS_URL"]).flushdb()

    @contextmanager
    def running(self, *arguments, **environment):
        """A command in the background, which is killed at the end with all that it started."""
        command, given = self.command(*arguments), self.environment | environment
        process = subprocess.Popen(command, env=given, start_new_session=True)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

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
            "from django.contrib.auth.models import User;"
            "from retrieval.services.people import accounts;"
            "print(accounts.issue_token(User.objects.create_superuser('program'), 'tests'))"
        )

    def sql(self, query):
        url, path = self.environment["TEXSITE_DATABASE_URL"], self.data / "texsite.sqlite3"
        connection = psycopg.connect(url) if url else sqlite3.connect(path, timeout=30)
        with closing(connection) as database, database:
            cursor = database.execute(query)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def serving(self, *options):
        with self.log.open("w") as log:
            command = self.command("serve", "--port", "0", *options)
            self.server = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            wait_for(lambda: "Ctrl-C" in self.log.read_text() or self.server.poll() is not None)
            assert self.server.poll() is None, self.log.read_text()
            self.url, *links = re.findall(r"https?://\S+", self.log.read_text())
            self.welcome_link = links[0] if links else None
            yield self
        finally:
            self.server.terminate()
            self.server.wait(30)
