from argparse import ArgumentParser
from typing import Any

from retrieval.errors import TexsiteError
from retrieval.management.base import TexsiteCommand, add_json_option, progress_bar
from retrieval.services.maintenance import audits


class Command(TexsiteCommand):
    help = "Find missing, altered and orphaned files, and rows or indexes that disagree."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--repair", action="store_true", help="make what is derived again")
        add_json_option(parser)

    def handle(self, *args: Any, repair: bool, **options: Any) -> None:
        count = 0
        with progress_bar("Checking", " files") as show:
            for finding in audits.findings(show):
                count += 1
                repaired = repair and _repaired(finding)
                if not repaired:
                    self.failures += 1
                if options["json"]:
                    shown = {name: getattr(finding, name) for name in ("kind", "subject", "detail")}
                    self.write_json(shown | {"repaired": repaired})
                else:
                    advice = " --repair mends this." if finding.repair else ""
                    note = " Repaired." if repaired else advice
                    self.stdout.write(f"{finding.kind}: {finding.subject}: {finding.detail}{note}")
        if not count and not options["json"]:
            self.stdout.write("Rows, files and indexes agree.")


def _repaired(finding: audits.Finding) -> bool:
    if finding.repair is None:
        return False
    try:
        finding.repair()
    except TexsiteError:  # Its original is damaged too, which has been reported.
        return False
    return True
