"""A small scene, and settings small enough to run every tracker on it."""

import cv2
import numpy as np

from clickbait.records import Box
from clickbait.settings.tracking import MdnetSettings

WIDTH, HEIGHT, SIDE = 200, 150, 32

QUICK = {
    "hidden_units": 32,
    "candidates": 24,
    "refining_candidates": 8,
    "first_positives": 16,
    "first_negatives": 48,
    "regression_samples": 0,
    "first_steps": 30,
    "whole_network_steps": 0,
    "generator_steps": 1,
    "positives": 2,
    "negatives": 4,
    "update_steps": 1,
    "update_every": 3,
}


def quick(**changes):
    return MdnetSettings(**{**QUICK, **changes})


def texture(seed, width, height, grain_px, low, high):
    coarse = np.random.default_rng(seed).integers(low, high, (height // grain_px, width // grain_px, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def ground(seed=0):
    return texture(seed, WIDTH, HEIGHT, 6, (40, 90, 40), (90, 150, 90))


def scene(step, seed=0):
    """A bright patch that moves 3 px right and 2 px down with each step, and its box."""
    left, top = 50 + 3 * step, 40 + 2 * step
    image = ground(seed)
    image[top : top + SIDE, left : left + SIDE] = texture(seed + 1, SIDE, SIDE, 6, (0, 0, 130), (255, 200, 255))
    image.flags.writeable = False
    return image, Box.from_corner(left, top, SIDE, SIDE)
