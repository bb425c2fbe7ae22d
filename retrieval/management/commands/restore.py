from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from retrieval.management.base import TexsiteCommand, progress_bar
from retrieval.services.maintenance import backups


class Command(TexsiteCommand):
    help = "Fill a new, empty site from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        with progress_bar("Copying", " files") as show:
            backups.restore(folder, show)
        self.stdout.write("The site has been restored, and can be started.")
        with progress_bar("Making thumbnails") as show:
            backups.make_thumbnails(show)
