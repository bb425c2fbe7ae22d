"""Computer-generated pictures, so that a new site has something to search."""

from retrieval.demo.aerial import aerial_files
from retrieval.demo.materials import material_files

__all__ = ["aerial_files", "material_files"]
