import gc

import pytest
from hypothesis import settings as hypothesis_settings

from retrieval.models import Role, Team
from retrieval.partition import clustering
from retrieval.services import work_types
from retrieval.services.catalogue import collections, ingest
from retrieval.services.people import accounts
from retrieval.services.search import examples, searches
from retrieval.services.search.search_requests import Options, SearchRequest
from tests import samples
from tests.sites import Site, signed_in

hypothesis_settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None
)
hypothesis_settings.load_profile("quick")


def pytest_collection_finish():
    """As the `texsite` command does, once its code is loaded."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    settings.INDEX_DIR = folder / "indexes"
    settings.SCENE_DIR = folder / "scenes"
    settings.STORAGES = settings.STORAGES | {
        name: settings.STORAGES[name] | {"OPTIONS": {"location": folder / name}}
        for name in ("default", "derived")
    }


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create_superuser("owner")


@pytest.fixture
def team(collection):
    """It contributes to the collection."""
    team = Team.objects.create(name="Lab")
    accounts.grant(collection, team, Role.CONTRIBUTOR)
    return team


@pytest.fixture
def teammate(django_user_model, team):
    user = django_user_model.objects.create_user("teammate")
    user.teams.add(team)
    return user


@pytest.fixture
def stranger(django_user_model):
    return django_user_model.objects.create_user("stranger")


@pytest.fixture
def as_stranger(stranger):
    return signed_in(stranger)


@pytest.fixture
def as_owner(owner):
    return signed_in(owner)


@pytest.fixture
def as_teammate(teammate):
    return signed_in(teammate)


@pytest.fixture
def collection(db, monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE", 1000)  # Half of a small raster's preparation.
    return collections.get_or_create("Samples", "radon-gabor")


@pytest.fixture
def add(collection, owner):
    """Adds files, given by path, to the collection."""

    def add(files, to=collection, by=owner):
        return ingest.add_files(to, [samples.entry(*file) for file in files.items()], by)

    return add


@pytest.fixture
def finish(collection):
    """Does all the indexing that is pending."""

    def finish():
        while work_types.run_next_indexing():
            pass
        collection.refresh_from_db()

    return finish


@pytest.fixture
def filled(collection, add, finish):
    add(samples.few_materials())
    finish()
    return collection


@pytest.fixture
def search(owner, collection):
    """Runs and saves a search for some files' bytes."""

    def search(*files, among=(collection,), crop=None, by=owner, **options):
        uploaded = [examples.of_upload(samples.entry("q.jpg", data), crop) for data in files]
        return searches.run(by, SearchRequest(among, uploaded, Options(**options)))

    return search


@pytest.fixture
def textured(add, finish):
    """Makes a collection of some files, with the default method."""

    def textured(files, name="Textures"):
        made = collections.get_or_create(name)
        add(files, to=made)
        finish()
        return made

    return textured


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, migrated=True)
