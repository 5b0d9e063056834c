"""Geolocation's error on the simulated flight."""

import numpy as np
from geographiclib.geodesic import Geodesic

from clickbait.geo import locate
from clickbait.settings.camera import CameraSettings
from clickbait.sources.sim import Flight


def error_m(location, truth):
    return Geodesic.WGS84.Inverse(location.lat, location.lon, *truth)["s12"]


def simulated_errors(seeds, noise=True):
    """The error and the stated radius for the hiker's true box, once a second."""
    results = []
    for flight in (Flight(frames=120, fps=1, seed=seed, noise=noise) for seed in seeds):
        for index in filter(flight.box, range(flight.frames)):
            location = locate(flight.box(index), flight.pose(index), flight.width, flight.height, CameraSettings())
            results.append((error_m(location, flight.position(index)), location.radius_m))
    return np.array(results).T
