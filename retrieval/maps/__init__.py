"""Finished class maps, and what is measured and written from them."""
