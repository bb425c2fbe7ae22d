"""Making originals ready for partitioning, and opening what was made."""

import hashlib
import shutil
import tarfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from filelock import FileLock

from retrieval.errors import InvalidRequestError, NotReadyError
from retrieval.imaging import open_raster, read_band_count
from retrieval.imaging.opening import Accompanied
from retrieval.models import Image, Measurement, Original, Partition, Preparation, Task
from retrieval.partition import clustering, preparing, recipes
from retrieval.partition.plans import Click, Plan
from retrieval.partition.recipes import Recipe
from retrieval.partition.results import solve
from retrieval.partition.scene import Scene
from retrieval.services.background import queue, tasks
from retrieval.services.files import originals


class NotPreparedError(NotReadyError):
    status = 400


def band_count(original: Original) -> int:
    """How many bands there are to choose from. 0 for an ordinary picture."""
    if original.format not in ("TIFF", "JPEG2000"):
        return 0
    with originals.open_original(original) as file:
        return read_band_count(file)


def request(image: Image, recipe: Recipe) -> Preparation:
    """The preparation of an image by a recipe, started if it is not ready or under way."""
    masked = msgspec.structs.replace(recipe, ignore=tuple(map(tuple, image.mask)))
    return request_with_its_mask(image, masked)


def request_with_its_mask(image: Image, recipe: Recipe) -> Preparation:
    """The same, with the recipe's own areas to ignore."""
    original, recipe = image.original, msgspec.structs.replace(recipe, extras=image.reading.extras)
    key = hashlib.sha256(original.sha256.encode() + msgspec.json.encode(recipe)).hexdigest()[:32]
    preparation, is_new = Preparation.objects.get_or_create(
        key=key, defaults={"original": original, "recipe": msgspec.to_builtins(recipe)}
    )
    if is_new:
        queue.wake_workers()
    elif preparation.stop_reason:
        tasks.retry(Preparation.objects.filter(pk=preparation.pk))
        preparation.refresh_from_db()
    return preparation


def cancel(partitions: QuerySet[Partition]) -> None:
    """Stop waiting for their preparations. One that anyone else still wants goes on."""
    with transaction.atomic():
        partitions.filter(preparation__state=Task.State.WAITING).update(is_cancelled=True)
        wanted = Partition.objects.filter(preparation=OuterRef("pk"), is_cancelled=False)
        tasks.cancel(_of(partitions).exclude(Exists(wanted)))
        tasks.cancel(Measurement.objects.filter(partition__in=partitions))


def retry(partitions: QuerySet[Partition]) -> None:
    with transaction.atomic():
        partitions.update(is_cancelled=False)
        tasks.retry(_of(partitions))
        tasks.retry(Measurement.objects.filter(partition__in=partitions))


def _of(partitions: QuerySet[Partition]) -> QuerySet[Preparation]:
    return Preparation.objects.filter(pk__in=partitions.values("preparation"))


def scene(preparation: Preparation) -> Scene:
    """The prepared scene. If its files have gone, it is prepared again."""
    folder = _folder(preparation.key)
    if preparation.state == Task.State.READY:
        if (folder / "scene.json").exists() or _fetched(folder):
            return _opened(folder)
        preparation.partitions.filter(is_cancelled=True).update(is_cancelled=False)
        tasks.enqueue(Preparation.objects.filter(pk=preparation.pk, state=Task.State.READY))
        preparation.refresh_from_db()
    raise NotPreparedError("The image is not prepared yet. Reload the page.")


def working_copy(preparation: Preparation) -> Path:
    """Its folder, which outlasts `drop_features`."""
    folder = _folder(preparation.key)
    return folder if (folder / "level-0.tif").exists() else scene(preparation).folder


def has_working_copy(preparation: Preparation) -> bool:
    """If not, it is on its way, unless it has been stopped."""
    with suppress(NotPreparedError):
        return bool(working_copy(preparation))
    return False


def drop_features(preparation: Preparation) -> None:
    """Free nearly all of its disk. It is prepared again when someone next opens it."""
    folder = _folder(preparation.key)
    for path in (folder / "scene.json", *folder.glob("*.np[yz]")):
        with suppress(OSError):  # Windows keeps a file that is mapped.
            path.unlink()


def close_scenes() -> None:
    _opened.cache_clear()


def newest_first(waiting: QuerySet[Preparation]) -> QuerySet[Preparation]:
    """So that someone who is waiting goes before the rest of a survey."""
    return waiting.order_by("-pk")


def remove_unused() -> None:
    folders = list(settings.SCENE_DIR.glob("*"))
    old = timezone.now() - originals.GRACE
    unused = Preparation.objects.filter(partitions=None, created_at__lt=old)
    for key in unused.values_list("key", flat=True):
        storages["derived"].delete(_packed_name(_folder(key)))
    unused.delete()
    names = {_folder(key).name for key in Preparation.objects.values_list("key", flat=True)}
    for folder in folders:
        is_draft = folder.name.startswith("draft") and folder.stat().st_mtime > old.timestamp()
        if folder.name not in names and not is_draft:
            shutil.rmtree(folder, ignore_errors=True)


def _folder(key: str) -> Path:
    return settings.SCENE_DIR / f"{key}-{preparing.VERSION}"


@lru_cache(maxsize=6)
def _opened(folder: Path) -> Scene:
    opened = preparing.open_scene(folder)
    opened.warm_up()
    return opened


def prepare(preparation: Preparation, progress: tasks.Progress) -> None:
    recipe = msgspec.convert(preparation.recipe, Recipe)
    settings.SCENE_DIR.mkdir(exist_ok=True)
    with (
        TemporaryDirectory(dir=settings.SCENE_DIR, prefix="draft") as scratch,
        originals.open_original(preparation.original) as file,
        open_raster(Accompanied(file, recipe.extras), recipe.rendering, recipe.ignore) as raster,
    ):
        (draft := Path(scratch, "scene")).mkdir()
        prepared = recipes.follow(recipe, raster, draft, progress)
        if not _only_waits_for_measuring(preparation):
            _warm_up(prepared)
        shutil.rmtree(_folder(preparation.key), ignore_errors=True)
        if settings.S3_BUCKET:  # The web server may not see this disk.
            with Path(shutil.make_archive(str(draft), "tar", draft)).open("rb") as packed:
                storages["derived"].save(_packed_name(_folder(preparation.key)), File(packed))
        draft.rename(_folder(preparation.key))


def _only_waits_for_measuring(preparation: Preparation) -> bool:
    waiting = {"survey__isnull": False, "measurement__state": Task.State.WAITING}
    return preparation.partitions.filter(**waiting).count() == preparation.partitions.count()


def _packed_name(folder: Path) -> str:
    return f"scenes/{folder.name}.tar"


def _fetched(folder: Path) -> bool:
    """Bring a scene that another machine prepared, if there is one."""
    settings.SCENE_DIR.mkdir(exist_ok=True)
    with (
        suppress(FileNotFoundError),
        FileLock(settings.DATA_DIR / "scenes.lock"),
        TemporaryDirectory(dir=settings.SCENE_DIR, prefix="draft") as scratch,
    ):
        if not (folder / "scene.json").exists():
            with (
                storages["derived"].open(_packed_name(folder)) as file,
                tarfile.open(fileobj=file) as tar,
            ):
                tar.extractall(Path(scratch, "scene"), filter="data")
            shutil.rmtree(folder, ignore_errors=True)
            Path(scratch, "scene").rename(folder)
        return True
    return False


def _warm_up(prepared: Scene) -> None:
    """Do here what a person's first click would wait for, including Numba's compiling."""
    clustering.load_tree(prepared)
    with suppress(InvalidRequestError):
        solve(prepared, Plan(clicks=(Click(prepared.width // 2, prepared.height // 2),)))
