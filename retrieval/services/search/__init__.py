"""Searching. A `SearchRequest` becomes a `Query`, then `Ranked`, then a `Search` with `Hit`s."""
