"""The texture model under clicks, clusters and strokes: features, axes and a classifier."""
