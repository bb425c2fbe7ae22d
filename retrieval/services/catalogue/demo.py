"""Filling an empty site with something to search."""

from collections.abc import Iterable
from functools import partial
from io import BytesIO

from django.contrib.auth.models import User

from retrieval.demo import aerial_files, material_files
from retrieval.imaging.files import Entry
from retrieval.models import Collection
from retrieval.services.catalogue import collections, ingest


def install(user: User) -> Collection:
    """Add both demo collections, and return the one to look at first."""
    materials = _fill(
        user,
        "Demo: materials",
        "Computer-generated surfaces, each cut at several angles.",
        material_files(),
    )
    _fill(
        user,
        "Demo: aerial scene",
        "A computer-generated landscape, whole and cut into tiles.",
        aerial_files(),
    )
    return materials


def _fill(user: User, name: str, about: str, files: Iterable[tuple[str, bytes]]) -> Collection:
    collection = collections.get_or_create(name, description=about)
    ingest.add_files(collection, (Entry(n, partial(BytesIO, data)) for n, data in files), user)
    return collection
