"""Pages that show a search or a partition to others."""
