"""Each use case, once. A package imports only from those after it in `docs/architecture.md`."""
