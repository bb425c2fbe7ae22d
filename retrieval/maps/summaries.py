"""What a report needs to know of one map, beside its legend."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from retrieval.errors import InvalidRequestError
from retrieval.maps import overlaps, particles, sizes
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.maps.particles import ParticleOptions, Particles
from retrieval.maps.units import Area


class Summary(Struct, frozen=True):
    grid: Grid
    metres_per_pixel: float | None
    bounds: overlaps.Bounds | None
    whole: Area
    overlap: dict[str, Area]
    """By class id: the ground that an earlier map of the survey has too."""
    particles: dict[str, sizes.Sizes]
    particle_problem: str = ""
    unfamiliar: float | None = None
    """The share of the image that is unlike anything that was painted."""
    aliases: dict[str, str] = {}
    """The ids of classes that are now part of another."""


def summarise(own: ClassMap, counted: ClassMap, options: ParticleOptions) -> Summary:
    """`counted` is the map without its overlap."""
    grid, before, after = own.grid, areas_by_id(own), areas_by_id(counted)
    try:
        found, problem = particles_by_id(counted, options), ""
    except InvalidRequestError as error:  # The areas still hold.
        found, problem = {}, str(error)
    return Summary(
        grid,
        grid.metres_per_pixel,
        overlaps.bounds(grid),
        whole=sum(before.values(), Area()),
        overlap={
            id: before[id] - after[id] for id in before if before[id].pixels > after[id].pixels
        },
        particles={id: sizes.of(one) for id, one in found.items()},
        particle_problem=problem,
    )


def areas_by_id(class_map: ClassMap) -> dict[str, Area]:
    found: dict[str, Area] = {}
    for number, area in class_map.areas.items():
        id = class_map.class_of(number).id
        found[id] = found.get(id, Area()) + area
    return found


def particles_by_id(class_map: ClassMap, options: ParticleOptions) -> dict[str, Particles]:
    found = {}
    for id in options.classes:
        if numbers := [number for number, one in class_map.classes.items() if one.id == id]:
            values = class_map.runs.values.copy()
            values[np.isin(values, numbers)] = numbers[0]
            as_one = replace(class_map, runs=class_map.runs.with_values(values))
            found[id] = particles.measure(
                as_one, numbers[0], split=options.split, min_pixels=options.min_pixels
            )
    return found
