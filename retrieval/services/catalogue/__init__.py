"""Collections and their images: adding, linking, describing and deleting them."""
