"""Runs a frozen backbone on ONNX Runtime, without importing torch."""

from pathlib import Path
from typing import List, Optional

import numpy as np
import onnxruntime

from clickbait.files import replacing
from clickbait.networks.cards import Card
from clickbait.networks.weights import cache_folder, cached_path, sha256_of, weights_path

_EXPORT_VERSION = 1  # raised whenever the exported graph changes


class Trunk:
    def __init__(self, card: Card, weights: Optional[str], device: str) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(exported_trunk(card, weights_path(card, weights))), options, providers=["CPUExecutionProvider"]
        )
        self.device = "ONNX Runtime on the CPU"

    def __call__(self, images: np.ndarray) -> List[np.ndarray]:
        return self._session.run(None, {"pixels": images})


def exported_trunk(card: Card, weights: Path) -> Path:
    """The ONNX file for these weights, made on first use."""
    checksum = card.sha256 if weights == cached_path(card) else sha256_of(weights)
    path = cache_folder() / "onnx" / f"{card.name}-{checksum[:8]}-v{_EXPORT_VERSION}.onnx"
    if not path.is_file():
        from clickbait.networks.export import export_trunk

        with replacing(path) as draft:
            export_trunk(card, weights, draft)
    return path
