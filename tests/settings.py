import atexit
import os
import shutil
import tempfile

os.environ["TEXSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="texsite-tests-")
os.environ["TEXSITE_DATABASE_URL"] = os.environ.get("TEXSITE_TEST_DATABASE_URL", "")
os.environ["TEXSITE_REDIS_URL"] = os.environ.get("TEXSITE_TEST_REDIS_URL", "")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each of many processes would compile the project.
for library in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(library, "1")
atexit.register(shutil.rmtree, os.environ["TEXSITE_DATA_DIR"], ignore_errors=True)

from texsite.settings import *  # noqa: E402, F403
from texsite.settings import DATA_DIR, DATABASES  # noqa: E402

if not os.environ["TEXSITE_DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
