import os
import re
import subprocess
import sys
from pathlib import Path

from tests.samples import few_materials, materials, write

ROOT = Path(__file__).parents[1]


def test_the_library_examples_run_without_django(tmp_path):
    write(tmp_path / "samples", few_materials())
    write(tmp_path, {"query.jpg": materials()["oak/oak-09.jpg"]})
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    script = "\n".join([*blocks, "import sys", "assert 'django' not in sys.modules"])
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.count(f"{os.sep}oak-") == 3


def test_every_setting_is_documented():
    sources = [*(ROOT / "texsite").glob("*.py"), *(ROOT / "retrieval").rglob("*.py")]
    used = {name for path in sources for name in re.findall(r"TEXSITE_\w+", path.read_text())}
    assert used == set(re.findall(r"\| `(TEXSITE_\w+)`", (ROOT / "docs/running.md").read_text()))
