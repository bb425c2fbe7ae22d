"""Finding images by texture. `docs/architecture.md` maps the layers."""

import os
import tempfile
from pathlib import Path

# Numba refuses to load a kernel that it can cache neither beside its source nor in the home folder.
if not os.environ.get("NUMBA_CACHE_DIR") and not any(
    os.access(folder, os.W_OK)
    for folder in (Path(__file__).parent, os.path.expanduser("~"))  # noqa: PTH111
):
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="texsite-kernels-")
