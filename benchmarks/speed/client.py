"""A served site, called as a browser or a program would call it."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

from benchmarks.site import Site

_ACCOUNT = """
from django.contrib.auth.models import User
from django.test import Client
from retrieval.models import Collection, Role
from retrieval.services.people import accounts
user, _ = User.objects.get_or_create(username="{0}", is_staff={1}, is_superuser={1})
for collection in Collection.objects.all():
    accounts.grant(collection, user, Role.MANAGER)
(browser := Client()).force_login(user)
print(accounts.issue_token(user, "timing"), browser.cookies["texsite_session"].value)
"""
_CSRF = "c" * 32


class Client:
    def __init__(self, site: Site, name: str, *, admin: bool = False) -> None:
        self.token, self.session_key = site.python(_ACCOUNT.format(name, admin)).split()
        self.url = ""

    def session(self) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.headers.update({"Authorization": f"Bearer {self.token}", "X-CSRFToken": _CSRF})
        session.cookies.update({"texsite_session": self.session_key, "texsite_csrf": _CSRF})
        return session

    def caller(self) -> Callable[..., requests.Response]:
        session = self.session()

        def call(path: str, method: str = "", **options: Any) -> requests.Response:
            url = path if "://" in path else self.url + path
            response = session.request(method or ("POST" if options else "GET"), url, **options)
            response.raise_for_status()
            return response

        return call


@contextmanager
def served(site: Site, *clients: Client) -> Iterator[int]:
    """Serve the site to some clients. Gives the web process's id."""
    with site.start("serve", "--port", 0) as server:
        try:
            [url] = re.findall(r"http://\S+", next(iter(server.stdout or [])))
            for client in clients:
                client.url = url
            yield server.pid
        finally:
            server.terminate()


def wait_for(condition: Callable[[], object], pause: float = 0.05) -> None:
    deadline = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} never held")
        time.sleep(pause)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def resident_megabytes(pid: int) -> float:
    """Of the largest of a process and its children, mapped files included."""
    pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    statuses = "".join(Path(f"/proc/{one}/status").read_text() for one in pids)
    return max(map(int, re.findall(r"VmRSS:\s+(\d+)", statuses))) / 1024
