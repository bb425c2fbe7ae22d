"""Colour and texture at five scales, on cells as fine as two pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging.raster import Raster
from retrieval.partition import cells, selection
from retrieval.partition.methods.colour import ColourScene
from retrieval.partition.plans import Exposure, Space
from retrieval.partition.scene import (
    OTHER_BANDS,
    Classification,
    Example,
    Progress,
    Scene,
    Selection,
    part_of,
)
from retrieval.partition.texture import (
    axes,
    classifier,
    exposures,
    features,
    learners,
    phases,
    reading,
    refitting,
    smoothing,
)
from retrieval.partition.texture.features import Descriptors
from retrieval.partition.texture.model import Model
from retrieval.texture.arrays import Bytes, Floats, Integers

MIN_CELL = 2
LOCAL_RADIUS = 0.2
"""Chosen on the aerial images, with benchmarks.clicks."""
SPECK_COLOUR, SPECK_WEIGHTS = 0.2, (1.0, 0.2)
"""Where specks lead: what is left of colour's weight, and that of lightness and a band-pass."""
BAND_WEIGHT = 1.5
"""Gives a hidden band about the say that a tint has."""


@dataclass(frozen=True, eq=False)
class TextureScene(ColourScene):
    """Its `features`, for clicks and clusters, are colour's, two fine ones and the learnt axes."""

    method = "texture"
    title = "Colour and texture"
    takes_strokes = True
    copying_share = 0.2
    reading_share: ClassVar[float] = 0.85

    borrowed: Space | None = None
    """Another raster's axes, in place of its own."""
    _latest: list[TextureScene] = field(default_factory=list, init=False)

    @classmethod
    def cell_size(cls, width: int, height: int, tile: int | None) -> int:
        return cells.cell_size(width, height, MIN_CELL)

    def describe(self, raster: Raster, progress: Progress) -> dict[str, Any]:
        found = reading.read(
            raster, self.folder, self.cell, part_of(progress, 0, self.reading_share)
        )
        summary, counts = np.moveaxis(found.colours, -1, 0).copy(), found.counts.copy()
        if not counts.any():
            return {"counts": counts}
        valid, covers = found.tones[..., -1] > 0, np.moveaxis(found.covers, -1, 0).copy()
        levels = features.filled(features.band_levels(found.bands), summary[0] > 0)
        planes = chain(
            features.texture_planes(found.tones, found.octaves),
            features.band_planes(found.bands),
            self.further_planes(valid.shape, part_of(progress, self.reading_share, 1)),
        )
        del found  # Its largest arrays can then go as soon as their planes have been made.
        descriptors = features.encode(planes, valid)
        colour = features.filled(cells.features(covers), covers[0] > 0)
        tints = colour[cells.FINE + 1 : cells.FINE + 3, covers[0] > 0]
        deviations = [*tints.std(axis=1), *(BAND_WEIGHT * levels[:, summary[0] > 0].std(axis=1))]
        fine = np.concatenate(
            [features.filled(features.fine_planes(summary), summary[0] > 0), levels]
        )
        is_bimodal = phases.is_bimodal(self.folder, self.width, self.height)
        is_flat = phases.is_flat(fine, summary[0] > 0, is_bimodal=is_bimodal)
        tint = float(np.linalg.norm(deviations))
        space = axes.learn(descriptors, valid, tint, is_flat=is_flat, is_bimodal=is_bimodal)
        return {
            "edges": smoothing.edge_strengths(np.concatenate([fine[:3], levels]), summary[0]),
            "counts": counts,
            "summary": summary,
            "colour": colour,
            "fine": fine,
            "looks_phased": is_flat or is_bimodal,
            "has_phases": space.has_phases,
            "leads": [space.texture_lead, space.speck_lead],
            "axes": space.axes,
            **descriptors._asdict(),
        }

    def further_planes(self, grid: tuple[int, ...], progress: Progress) -> Iterator[Floats]:
        """A subclass's own features, on the grid of texture cells."""
        return iter(())

    @cached_property
    def space(self) -> Space:
        (texture, specks), own_axes = self.array("leads").tolist(), self.array("axes").tolist()
        return self.borrowed or Space(texture, specks, own_axes, bool(self.array("has_phases")))

    def in_space(self, space: Space | None) -> Scene:
        if space in (None, self.space):
            return self
        if space and list(map(len, space.axes)) != list(map(len, self.space.axes)):
            raise InvalidRequestError(OTHER_BANDS)
        latest = [scene for scene in self._latest if scene.space == space]
        self._latest[:] = latest = latest or [replace(self, borrowed=space)]
        return latest[0]

    @cached_property
    def features(self) -> Floats:
        """They are made when first needed, which for painting they are not."""
        if self.borrowed:
            return self._embedded()
        if not self.has("features"):
            self.save(features=self._embedded())
        return self.array("features")

    def select(self, examples: Sequence[Example], threshold: float | None) -> Selection:
        if self.space.has_phases:
            tuning = selection.Tuning(LOCAL_RADIUS, is_laplacian=True)
            margins, threshold = selection.select(
                self.features, self.valid, examples, threshold, tuning
            )
            return Selection(phases.smoothed(self._model, margins[None])[0], threshold)
        lead = self.space.texture_lead
        refit = partial(refitting.margins, self._model, texture_lead=lead)
        tuning = selection.Tuning(LOCAL_RADIUS, is_laplacian=True, texture_lead=lead, refit=refit)
        margins, threshold = selection.select(
            self.features, self.valid, examples, threshold, tuning
        )
        return Selection(refitting.smoothed(self._model, margins, lead), threshold)

    def refined(self, clusters: Bytes) -> Bytes:
        places = refitting.typical_cells(clusters, self.valid)
        examples = self.features_at(*places), clusters[places]
        if self.space.has_phases:
            return phases.classify(self._model, *examples).labels
        return self.classify(*examples, None).labels

    def features_at(self, rows: Integers, columns: Integers) -> Floats:
        return self._model.features_at(rows, columns)

    @cached_property
    def exposure(self) -> Exposure | None:
        return exposures.measure(self._model) if self._is_grey and not self.georeference else None

    def matched(self, features: Floats, exposure: Exposure | None) -> Floats:
        if exposure and self.exposure:
            return exposures.matched(self._model, features, exposure, self.exposure)
        return features

    def classify(self, features: Floats, values: Bytes, painted: Bytes | None) -> Classification:
        # Strokes can show that an image of two levels is of particles, even if it has regions.
        if (
            self._is_grey
            and self.array("looks_phased")
            and phases.fits(self._model, features, values)
        ):
            return phases.classify(self._model, features, values)
        return classifier.classify(self._model, features, values, painted)

    def warm_up(self) -> None:
        learners.scikit_learn()
        classifier.decide(np.ones((1, 1, 1), np.float32), np.ones(1, np.uint8))

    @property
    def _is_grey(self) -> bool:
        return self.space.texture_lead + self.space.speck_lead > 0.5

    @cached_property
    def _model(self) -> Model:
        descriptors = Descriptors(*map(self.array, Descriptors._fields))
        return Model(descriptors, self.array("fine"), self.array("edges"), self.valid)

    def _embedded(self) -> Floats:
        space, descriptors, fine = self.space, self._model.descriptors, self._model.fine
        colour_weight = 1 - space.texture_lead - (1 - SPECK_COLOUR) * space.speck_lead
        specks = zip(SPECK_WEIGHTS, fine[[features.LIGHTNESS, features.BAND_PASS]], strict=True)
        factor = reading.cover_cell(self.cell) // self.cell
        planes = [
            *smoothing.enlarged(colour_weight * self.array("colour"), self.grid, factor),
            *(colour_weight * BAND_WEIGHT * fine[features.FINE :]),
            *(space.speck_lead * weight * plane for weight, plane in specks),
            *smoothing.enlarged(descriptors.project(np.array(space.axes)), self.grid),
        ]
        if space.has_phases:
            return phases.lightness_alone(fine, len(planes))
        return np.array(planes, np.float32)
