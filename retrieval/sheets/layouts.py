"""What a person can say about how to read a sheet. What is left empty is found out."""

import msgspec

from retrieval.sheets.values import Conventions, Kind


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    encoding: str = ""
    worksheet: str = ""
    header_row: int = 0
    """From 1."""
    key: str = ""
    """The heading of the column that names the images."""
    kinds: dict[str, Kind] = {}
    decimal: str = ""
    dates: str = ""
    century: str = ""

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.decimal, self.dates, self.century)
