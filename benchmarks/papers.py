"""Reproduce the papers' tables."""

from benchmarks import hejazi, sedghi
from benchmarks.report import data_folder

if __name__ == "__main__":
    data = data_folder(__doc__)
    print("## Hejazi and Ho")
    hejazi.run(data / "vistex")
    print("\n## Sedghi, Amirani and Fakheri")
    sedghi.run(data / "labelled" / "wang")
