"""Measurements of accuracy and speed. `docs/figures.md` holds their current results."""

import os

# Each library is timed on one core. These must be set before NumPy and OpenCV load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
