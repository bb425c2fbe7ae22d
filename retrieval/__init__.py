"""Finding images by texture. `docs/architecture.md` maps the layers."""
