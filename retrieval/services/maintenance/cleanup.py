"""Removing what has expired, and the files that nothing uses."""

from retrieval.services.catalogue import links, refusals, sheets, uploaded_sidecars, uploads
from retrieval.services.files import originals, renditions
from retrieval.services.indexing import indexes
from retrieval.services.partitioning import exports, map_files, preparations
from retrieval.services.people import throttling
from retrieval.services.search import searches


def remove_unused() -> None:
    searches.remove_old()
    throttling.remove_old_attempts()
    sheets.remove_old_previews()
    refusals.remove_old()
    uploaded_sidecars.remove_old()
    links.remove_long_missing()
    renditions.remove(originals.remove_unused())
    indexes.remove_unused()
    preparations.remove_unused()
    map_files.remove_unused()
    exports.remove_old()
    uploads.remove_abandoned()
