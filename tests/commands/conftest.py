import subprocess

import pytest
import redis

from tests.sites import free_port, program


class Broker:
    """A Redis server of the test's own, to stop and to freeze."""

    def __init__(self, folder, *options):
        self.folder, self.port, self.options = folder, free_port(), options
        self.client = redis.Redis("127.0.0.1", self.port)
        self.start()

    def start(self):
        options = [
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--dir",
            self.folder,
            *self.options,
        ]
        self.process = subprocess.Popen([program("redis-server"), *options], stdout=subprocess.PIPE)
        next(line for line in self.process.stdout if b"Ready to accept" in line)

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def broker(site, tmp_path):
    broker = Broker(tmp_path)
    site.environment["TEXSITE_REDIS_URL"] = f"redis://127.0.0.1:{broker.port}/0"
    yield broker
    broker.stop()
