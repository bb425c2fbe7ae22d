import os
from contextlib import suppress
from pathlib import Path

from celery import Celery
from celery.signals import celeryd_init
from filelock import FileLock

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "texsite.settings")
app = Celery("texsite", include=["retrieval.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@celeryd_init.connect
def remove_empty_bindings(**_: object) -> None:
    """A full disk leaves the embedded transport's table of bindings empty, and it then fails on
    that file for ever. A missing one it makes again."""
    if folder := app.conf.broker_transport_options.get("control_folder"):
        for table in Path(folder).glob("*.exchange"):
            with suppress(FileNotFoundError):
                if not table.stat().st_size:
                    table.unlink()


def send(task: str) -> None:
    if app.conf.broker_url != "filesystem://":
        app.send_task(task)
        return
    # This transport creates a message's file before writing it, and a worker that reads it in
    # between crashes. So messages are written to an outbox, and delivered whole by rename.
    folders = app.conf.broker_transport_options
    outbox, inbox = Path(folders["data_folder_out"]), Path(folders["data_folder_in"])
    with FileLock(outbox / "lock"):
        remove_empty_bindings()
        app.send_task(task)
        for message in outbox.glob("*.msg"):
            message.replace(inbox / message.name) if message.stat().st_size else message.unlink()
