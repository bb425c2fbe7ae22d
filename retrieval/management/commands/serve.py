import gc
import signal
import socket
import tempfile
from argparse import ArgumentParser
from functools import partial
from importlib import import_module
from io import StringIO
from typing import Any

import segno
from django.conf import settings
from django.core.management.base import CommandError
from django.urls import reverse

from retrieval.management.base import TexsiteCommand
from retrieval.services.people import first_admin
from texsite import network
from texsite.processes import SupervisedWorker, fork_servers

_EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(TexsiteCommand):
    help = "Run the site: a web server and a worker. Stop it with Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--network", action="store_true", help="open it to the office network")
        parser.add_argument("--no-worker", action="store_true", help="for workers that run apart")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from waitress.server import create_server

        from texsite.wsgi import application

        host = _EVERY_ADDRESS[0] if options["network"] else host
        listener, names = _listen(host, port), _names(host)
        settings.ALLOWED_HOSTS += names
        address = settings.SITE_URL or f"http://{names[0]}:{listener.getsockname()[1]}"
        if host in _EVERY_ADDRESS:
            settings.SITE_URL = address
        tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)  # where waitress buffers uploads
        new_server = partial(
            create_server, application, sockets=[listener], threads=6, **_proxy_options()
        )
        import_module(settings.ROOT_URLCONF)
        gc.freeze()  # The collector would otherwise walk all of the loaded code, mid-request.
        gc.set_threshold(20_000)
        fork_servers(settings.WEB_PROCESSES - 1, lambda: new_server().run())
        server = new_server()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        worker = None if options["no_worker"] else SupervisedWorker()
        try:
            self._announce(address, options["network"])
            server.run()  # returns on Ctrl-C
        finally:
            if worker:
                worker.stop()

    def _announce(self, address: str, for_phones: bool) -> None:
        self.stdout.write(f"Texsite is running at {address}/ with its data in {settings.DATA_DIR}")
        if for_phones:
            segno.make(address).terminal(code := StringIO(), compact=True)
            self.stdout.write(f"\nOn a phone, scan this:\n\n{code.getvalue()}")
        if first_admin.needs_admin():
            link = address + reverse("welcome", args=[first_admin.first_admin_token()])
            self.stdout.write(f"\nCreate the first admin with this one-time link:\n\n  {link}\n")
        self.stdout.write("\nPress Ctrl-C to stop.")
        self.stdout.flush()


def _proxy_options() -> dict[str, Any]:
    """Behind a proxy, its last X-Forwarded-For entry says who is calling."""
    if not settings.PROXY:
        return {}
    headers = "x-forwarded-for x-forwarded-proto"
    return {"trusted_proxy": settings.PROXY, "trusted_proxy_headers": headers}


def _names(host: str) -> list[str]:
    """What the site is called when it listens on a host, the best name first."""
    if host in _EVERY_ADDRESS:
        return [*network.addresses(), socket.gethostname(), f"{socket.gethostname()}.local"]
    return [f"[{host}]" if ":" in host else host]


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from error
