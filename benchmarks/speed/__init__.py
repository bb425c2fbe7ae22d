"""Every feature through every interface, small and large: `python -m benchmarks.speed DATA`."""
