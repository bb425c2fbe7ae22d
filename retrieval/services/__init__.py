"""Each use case, once. Pages, tasks and commands call these."""
