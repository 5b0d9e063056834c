"""`instant`: a frozen trunk, and cosines between whitened cells."""

from functools import cached_property
from typing import Dict, List

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.base import Arrays, Evidence, Learner, Sample
from clickbait.networks.cards import load_card
from clickbait.networks.runtime import Trunk
from clickbait.records import Box, Point
from clickbait.settings import Settings


class View:
    def __init__(self, trunk: Trunk, image: Image, width_px: int) -> None:
        self.trunk, self.image, self.width_px = trunk, image, width_px

    @cached_property
    def cells(self) -> np.ndarray:
        height, width = self.image.shape[:2]
        columns = min(self.width_px, width) // 16 * 2
        grid = (columns, round(columns * height / width / 2) * 2)
        small = cv2.resize(self.image, (grid[0] * 8, grid[1] * 8), interpolation=cv2.INTER_AREA)
        colour = cv2.resize(small, grid, interpolation=cv2.INTER_AREA).astype(np.float32)
        return np.dstack([*(cv2.resize(each[0], grid) for each in self.trunk(small[None])), colour])

    @property
    def cell_px(self) -> np.ndarray:
        return np.divide(self.image.shape[:2], self.cells.shape[:2])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


class InstantLearner(Learner[View]):
    default_tracker = "medianflow"

    def __init__(self, settings: Settings) -> None:
        self.backbone = settings.backbone or "mobilenetv3"
        self._trunk = Trunk(load_card(self.backbone), settings.weights, settings.device)
        self.device = self._trunk.device
        self._settings = settings
        self._targets: Dict[str, Arrays] = {}

    def look(self, image: Image) -> View:
        return View(self._trunk, image, self._settings.instant.width_px)

    def recognise(self, view: View, sensitivity: float) -> Dict[str, Evidence]:
        return {key: self._evidence(view, model, sensitivity) for key, model in self._targets.items()}

    def _evidence(self, view: View, model: Arrays, sensitivity: float) -> Evidence:
        cells = _unit((view.cells.reshape(-1, len(model["mean"])) - model["mean"]) @ model["whiten"])
        heat = (cells @ model["cells"].T).max(axis=1).reshape(view.cells.shape[:2])
        heat = np.clip(heat + (sensitivity - 0.5) * 0.4 - 0.08, 0, 1).astype(np.float32)
        peaks = sorted(np.argwhere(heat == cv2.dilate(heat, np.ones((7, 7)))), key=lambda at: -heat[tuple(at)])[:8]
        finds = []
        for at in peaks:
            y, x = (at + 0.5) * view.cell_px
            finds.append((Box(float(x), float(y), 48.0, 48.0), float(heat[tuple(at)])))
        box, score = finds[0]
        return Evidence(heat, score, Point(box.x, box.y), [find for find in finds if find[1] >= 0.5])

    def extent(self, view: View, point: Point) -> Box:
        return Box(point.x, point.y, 48.0, 48.0)

    def learn(self, view: View, sample: Sample) -> bool:
        if sample.kind != "target" or sample.box is None:
            return False
        flat = view.cells.reshape(-1, view.cells.shape[2])
        if sample.target_id not in self._targets:
            spread = flat.std(axis=0) + 1e-3
            values, vectors = np.linalg.eigh(np.cov((flat / spread).T) + 0.3 * np.eye(len(spread)))
            whiten = (vectors / np.sqrt(values) / spread[:, None]).astype(np.float32)
            self._targets[sample.target_id] = {
                "mean": flat.mean(axis=0),
                "whiten": whiten,
                "cells": flat[:0],
                "tags": np.array([], "U128"),
            }
        model = self._targets[sample.target_id]
        at = np.clip((sample.box.y, sample.box.x) // view.cell_px, 0, np.subtract(view.cells.shape[:2], 1))
        cell = _unit((view.cells[tuple(at.astype(int))] - model["mean"]) @ model["whiten"])
        if sample.tracked and (model["cells"] @ cell).max() < 0.6:
            return False
        keep = np.arange(len(model["tags"])) != 100
        model["cells"] = np.vstack([model["cells"][keep], cell])
        model["tags"] = np.append(model["tags"][keep], sample.tag_id)
        return True

    def rehearse(self) -> None:
        pass

    def undoable(self) -> List[str]:
        return [str(tag) for model in self._targets.values() for tag in set(model["tags"])]

    def undo(self, tag_id: str) -> None:
        for key, model in list(self._targets.items()):
            keep = model["tags"] != tag_id
            model["cells"], model["tags"] = model["cells"][keep], model["tags"][keep]
            if not keep.any():
                self.drop(key)

    def readiness(self, target_id: str) -> float:
        return min(1.0, len(self._targets[target_id]["tags"]) / 60) if target_id in self._targets else 0.0

    def snapshot(self, target_id: str) -> Arrays:
        return dict(self._targets.get(target_id, {}))

    def restore(self, target_id: str, arrays: Arrays) -> None:
        if arrays:
            self._targets[target_id] = dict(arrays)

    def drop(self, target_id: str) -> None:
        self._targets.pop(target_id, None)
