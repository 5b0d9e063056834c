"""Turns one box into positive examples: the target at several sizes, shifted and mirrored."""

from typing import Dict, Sequence, Tuple

import numpy as np

from clickbait.learning.instant.closeups import CONTEXT, describe
from clickbait.learning.instant.maps import CELL_PX, Maps
from clickbait.learning.instant.scene import SIZES_PX, Spot
from clickbait.learning.instant.view import View
from clickbait.records import Box

# The first stage places and sizes a close-up only roughly, so the examples are as rough.
_ZOOM_OCTAVES, _SHIFT_SHARE = 0.7, 0.1
_CELL_CROP_PX = 80


def vary(
    view: View, box: Box, cell_sizes: Sequence[int], random: np.random.Generator
) -> Tuple[np.ndarray, Dict[str, np.ndarray]]:
    """One example for each of `cell_sizes`: descriptors, and the other columns of positives."""
    count = len(cell_sizes)
    octaves = ((np.arange(count) + random.random(count)) / count * 2 - 1) * _ZOOM_OCTAVES
    sizes_px = box.size_px * 2**octaves
    shifts_px = random.normal(0, _SHIFT_SHARE * box.size_px, (count, 2))
    facings = (-1) ** (np.arange(count) + random.integers(2))
    close_ups = [
        view.close_up(Spot(box.x + right, box.y + down, size_px))[:, ::facing]
        for (right, down), size_px, facing in zip(shifts_px, sizes_px, facings)
    ]
    sides_px = CONTEXT * sizes_px[:, None]
    placement = np.hstack([-shifts_px / sides_px, np.log(np.array([box.w, box.h]) / sides_px)])
    placement[:, 0] *= facings
    return describe(view.trunk, np.stack(close_ups)), {
        "placement": placement,
        "size_px": np.full(count, box.size_px),
        "cell": _middle_cells(view, box, SIZES_PX[list(cell_sizes)], facings),
        "cell_size": np.array(cell_sizes),
    }


def _middle_cells(view: View, box: Box, sizes_px: np.ndarray, facings: np.ndarray) -> np.ndarray:
    crops = []
    for size_px, facing in zip(sizes_px.tolist(), facings):
        zoom = box.size_px / size_px
        inset_px = CELL_PX / 2 * zoom  # puts the target on a cell's centre, not between four
        crop = view.pyramid.cut(box.x - facing * inset_px, box.y - inset_px, _CELL_CROP_PX * zoom, _CELL_CROP_PX)
        crops.append(crop[:, ::facing])
    batch, middle_px = np.stack(crops), _CELL_CROP_PX / 2
    return np.stack(
        [maps.grid(middle_px, middle_px, CELL_PX, 1, 1)[0, 0] for maps in Maps.of_batch(batch, view.trunk.crops(batch))]
    )
