import atexit
import os
import shutil
import tempfile

os.environ["TEXSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="texsite-tests-")
os.environ.pop("TEXSITE_REDIS_URL", None)
atexit.register(shutil.rmtree, os.environ["TEXSITE_DATA_DIR"], ignore_errors=True)

from texsite.settings import *  # noqa: E402, F403
from texsite.settings import DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
