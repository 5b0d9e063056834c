"""How far from the truth a find is put, on the simulated flight with its sensors' errors and the hiker's true box."""

from collections.abc import Iterator

import numpy as np
from geographiclib.geodesic import Geodesic

from benchmarks.harness import Bench, Figure
from clickbait.geo import locate
from clickbait.settings.camera import CameraSettings
from clickbait.sources.sim import Flight

_SEEDS = 100
_UNPROJECTED = "the aircraft's own position"


def run(bench: Bench) -> Iterator[Figure]:
    errors_m, unprojected_m, radii_m = np.array(list(sightings())).T
    for name, share in (("median", 50), ("95th percentile", 95)):
        error_m = float(np.percentile(errors_m, share))
        ratio = error_m / float(np.percentile(unprojected_m, share))
        yield Figure(f"error over {len(errors_m)} sightings, {name}", error_m, "m", ratio, _UNPROJECTED)
    radius_m = float(np.median(radii_m))
    yield Figure("stated radius, median", radius_m, "m", radius_m / float(np.median(errors_m)), "the median error")
    yield Figure("truth inside the radius", 100 * float(np.mean(errors_m <= radii_m)), "%", at_least=95)


def sightings() -> Iterator[tuple[float, float, float]]:
    """Once a second: the error of the place and of the aircraft's position, and the stated radius."""
    for flight in (Flight(frames=120, fps=1, seed=seed, noise=True) for seed in range(_SEEDS)):
        for index in filter(flight.box, range(flight.frames)):
            pose, truth = flight.pose(index), flight.position(index)
            place = locate(flight.box(index), pose, flight.width, flight.height, CameraSettings())
            yield *(Geodesic.WGS84.Inverse(at.lat, at.lon, *truth)["s12"] for at in (place, pose)), place.radius_m
